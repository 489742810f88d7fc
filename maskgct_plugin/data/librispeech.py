"""LibriSpeech and F5-TTS's list of pairs on disk, downloaded if need be."""

from pathlib import Path

from maskgct_plugin.checkpoints.downloads import checked_download
from maskgct_plugin.data.archives import DOWNLOADS, unpack
from maskgct_plugin.data.clips import Clip
from maskgct_plugin.errors import MaskGCTError
from maskgct_plugin.formats.kaldi import read_table
from maskgct_plugin.formats.librispeech_pc import audio_of

_PAIRS_URL = (
    "https://raw.githubusercontent.com/SWivid/F5-TTS/2ae2c9b/data/"
    "librispeech_pc_test_clean_cross_sentence.lst"
)
_PAIRS_SHA256 = "09811d521effa4eeb1da655f7379de97343b2f5ea86d829ec7ccb8656758a10f"
OPENSLR = "https://www.openslr.org"
PARTS = {  # the resource's number, and the archive's checksum
    "train-clean-5": (31, "md5:5df7d4e78065366204ca6845bb08f490"),
    "dev-clean": (12, "76f87d090650617fca0cac8f88b9416e0ebf80350acb97b343a85fa903728ab3"),
    "dev-other": (12, "12661c48e8c3fe1de2c1caa4c3e135193bfb1811584f11f569dd12645aa84365"),
    "test-clean": (12, "39fde525e59672dc6d1551919b1478f724438a95aa55f874b576be21967e6c23"),
    "train-clean-100": (12, "d4ddd1d5a6ab303066f14971d768ee43278a5f2a0aa43dc716b0e64ecbbbf6e2"),
    "train-clean-360": (12, "146a56496217e96c14334a160df97fffedd6e0a04e66b9c5af0d40be3c792ecf"),
    "train-other-500": (12, "ddb22f27f96ec163645d53215559df6aa36515f26e01dd70798188350adcb6d2"),
}


def find_part(corpus: Path, part: str, may_download: bool = False) -> Path:
    """`corpus` may be the part's folder, `LibriSpeech`, or the folder that holds that."""
    for folder in (corpus / "LibriSpeech" / part, corpus / part):
        if folder.is_dir():
            return folder
    if corpus.resolve().name == part and corpus.is_dir():
        return corpus
    if part not in PARTS:
        raise MaskGCTError(f"{corpus} has no {part}; LibriSpeech's parts: {', '.join(PARTS)}")
    number, checksum = PARTS[part]
    if not (may_download or corpus == DOWNLOADS):
        raise MaskGCTError(f"{corpus} has no {part}; it is at {OPENSLR}/{number}")
    url, folder = f"{OPENSLR}/resources/{number}/{part}.tar.gz", corpus / "LibriSpeech" / part
    archive = checked_download(url, checksum, corpus, "unpack it yourself and give --corpus")
    unpack(archive, Path("LibriSpeech", part), corpus)
    return folder


def fetch_pairs(folder: Path, advice: str = "give it as --pairs") -> Path:
    return checked_download(_PAIRS_URL, _PAIRS_SHA256, folder, advice)


def read_part(part: Path) -> list[Clip]:
    clips = [
        Clip(key, str(audio_of(part, key)), text.lower(), speaker=key.split("-")[0])
        for transcript in sorted(part.glob("*/*/*.trans.txt"))
        for key, text in read_table(transcript).items()
    ]
    if not clips:
        raise MaskGCTError(f"{part} has no transcripts (<speaker>/<chapter>/*.trans.txt)")
    return clips
