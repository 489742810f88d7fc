"""List Emilia's tar shards as the sets `train` and `dev`. No tar is unpacked."""

import argparse
import itertools
import logging
from pathlib import Path

from maskgct_plugin.data.clips import Clip, read_tar
from maskgct_plugin.data.dump import write_json
from maskgct_plugin.data.filters import FILTERS_FILE, Filters
from maskgct_plugin.data.pairs import pair_up, write_pairs
from maskgct_plugin.errors import MaskGCTError
from maskgct_plugin.files import atomic_path
from maskgct_plugin.formats.kaldi import write_table
from maskgct_plugin.text.languages import front_end_for

log = logging.getLogger(__name__)

_WHERE = (
    "accept its terms at https://huggingface.co/datasets/amphion/Emilia-Dataset and download it"
)
_SUBSETS = {"Emilia": "", "Emilia-YODAS": "YODAS_"}  # their tars have the same names, so a prefix
_DECODED = 100  # clips of the first development shard


def _copy_out(tar: Path, folder: Path, filters: Filters) -> list[Clip]:
    clips = []
    for clip in itertools.islice(read_tar(tar, filters), _DECODED):
        if isinstance(clip.audio, bytes) and not clip.fault:
            with atomic_path(path := folder.absolute() / f"{clip.id}.mp3") as scratch:
                scratch.write_bytes(clip.audio)
            clips.append(Clip(clip.id, str(path), " ".join(clip.text.split()), clip.speaker))
    return clips


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", help="holds EN/EN-B000000.tar, or Emilia/EN/EN-B000000.tar")
    parser.add_argument("data", type=Path)
    parser.add_argument("--languages", nargs="+", default=["EN"])
    parser.add_argument("--subsets", nargs="+", choices=_SUBSETS, default=["Emilia"])
    parser.add_argument("--min_dnsmos", type=float, default=0)
    parser.add_argument("--filter_text", choices=("true", "false"), default="true")
    args = parser.parse_args()

    if not args.corpus:
        raise MaskGCTError(f"give --corpus, the folder Emilia: {_WHERE}")
    corpus, train, dev = Path(args.corpus).absolute(), dict[str, Path](), dict[str, Path]()
    for language in args.languages:
        front_end_for(language.lower())
        tars = dict[str, Path]()
        for subset in dict.fromkeys(args.subsets):
            folder = _subset_folder(corpus, subset) / language.upper()
            if len(found := sorted(folder.glob("*.tar"))) < 2 - bool(tars):
                raise MaskGCTError(
                    f"{folder} has {len(found)} .tar shards, and needs two or more "
                    f"(the first release's .tar.gz files are not read); {_WHERE}"
                )
            named = {_SUBSETS[subset] + "_".join(tar.stem.split()): tar for tar in found}
            if not tars:
                dev.update([named.popitem()])
            tars |= named
        train |= tars
    for subset in _SUBSETS.keys() - set(args.subsets):
        if (corpus / subset).is_dir():
            log.info("%s is not used, since --subsets does not name it", corpus / subset)

    filters = Filters(args.min_dnsmos, args.filter_text == "true")
    for name, tars in (("train", train), ("dev", dev)):
        write_table(args.data / name / "tars", tars)
        write_json(args.data / name / FILTERS_FILE, vars(filters) if filters != Filters() else {})
    clips = _copy_out(next(iter(dev.values())), args.data / "dev" / "audio", filters)
    write_pairs(args.data / "dev" / "meta.lst", pair_up(clips, clips), args.languages[0].lower())
    log.info("%d shards for training; held out: %s", len(train), " ".join(dev))


def _subset_folder(corpus: Path, subset: str) -> Path:
    """`corpus` may hold the subsets, or be one of them."""
    if (corpus / subset).is_dir():
        return corpus / subset
    if corpus.name in _SUBSETS:
        return corpus.with_name(subset)
    return corpus if subset == "Emilia" else corpus / subset
