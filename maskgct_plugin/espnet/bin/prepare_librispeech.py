"""Turn one part of LibriSpeech into the data directories `train` and `dev`."""

import argparse
from collections import defaultdict
from pathlib import Path

from maskgct_plugin.errors import MaskGCTError
from maskgct_plugin.espnet.bin import run
from maskgct_plugin.espnet.tables import read_table, write_table


def prepare(corpus: Path, data: Path, dev_speakers: set[str]) -> None:
    texts: dict[str, str] = {}
    audio: dict[str, Path] = {}
    for transcript in sorted(corpus.glob("*/*/*.trans.txt")):
        for utterance, text in read_table(transcript).items():
            files = (transcript.with_name(utterance + suffix) for suffix in (".flac", ".opus"))
            path = next(filter(Path.is_file, files), None)
            if path is None:
                raise MaskGCTError(f"{transcript} lists {utterance}, which has no .flac or .opus")
            texts[utterance], audio[utterance] = text.lower(), path.absolute()
    if not texts:
        raise MaskGCTError(
            f"no LibriSpeech transcripts in {corpus}; "
            "train-clean-5 is at https://www.openslr.org/31"
        )
    speakers = {utterance: utterance.split("-")[0] for utterance in texts}
    if absent := dev_speakers - set(speakers.values()):
        raise MaskGCTError(f"{corpus} has no speaker {min(absent)} to hold out for development")

    for name, held_out in (("train", False), ("dev", True)):
        utterances = [u for u in sorted(texts) if (speakers[u] in dev_speakers) == held_out]
        by_speaker = defaultdict(list)
        for utterance in utterances:
            by_speaker[speakers[utterance]].append(utterance)
        for table, rows in (("wav.scp", audio), ("text", texts), ("utt2spk", speakers)):
            write_table(data / name / table, {u: rows[u] for u in utterances})
        write_table(data / name / "spk2utt", {s: " ".join(us) for s, us in by_speaker.items()})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="such as LibriSpeech/train-clean-5")
    parser.add_argument("data", type=Path)
    parser.add_argument("--dev_speakers", nargs="+", required=True)
    args = parser.parse_args()
    prepare(args.corpus, args.data, set(args.dev_speakers))


if __name__ == "__main__":
    run(main)
