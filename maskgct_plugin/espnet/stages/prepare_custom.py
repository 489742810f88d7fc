"""Turn a folder of clips and transcripts, or a Kaldi data directory, into `train` and `dev`."""

import argparse
import dataclasses
import logging
from pathlib import Path

from maskgct_plugin.data.clip_folder import read_clip_folder
from maskgct_plugin.data.data_dir import read_data_dir, write_data_dir
from maskgct_plugin.data.pairs import pair_up, write_pairs
from maskgct_plugin.errors import MaskGCTError
from maskgct_plugin.text.languages import front_end_for

log = logging.getLogger(__name__)

_DEV_SHARE, _MOST_DEV = 0.1, 200


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus")
    parser.add_argument("data", type=Path)
    parser.add_argument("--language", type=str.lower, default="en")
    args = parser.parse_args()

    corpus = Path(args.corpus).absolute()
    if not args.corpus or not corpus.is_dir():
        raise MaskGCTError("give --corpus, a folder of clips and their transcripts")
    if corpus.resolve() in (args.data.resolve(), *(args.data / "train").resolve().parents):
        raise MaskGCTError(f"--corpus must not hold the recipe's own {args.data}")
    if corpus.resolve() in ((args.data / name).resolve() for name in ("train", "dev")):
        raise MaskGCTError(f"stage 1 would overwrite {corpus}: move it, or start at --stage 2")
    front_end_for(args.language)
    is_kaldis = (corpus / "wav.scp").exists()
    clips = read_data_dir(corpus, args.data / "audio") if is_kaldis else read_clip_folder(corpus)
    if faults := [clip for clip in clips if clip.fault]:
        log.warning(
            "%d clips have no audio, such as %s: %s", len(faults), faults[0].id, faults[0].fault
        )
    if not (corpus / "utt2lang").exists():
        clips = [dataclasses.replace(clip, language=args.language) for clip in clips]

    whole = [clip for clip in clips if clip.audio and (clip.text or clip.phones)]
    if len(whole) < 2:
        raise MaskGCTError(
            f"{corpus} has {len(whole)} clips with a transcript, and two or more are needed: "
            "put name.txt beside each name.wav, or list them in metadata.csv"
        )
    count = min(max(round(_DEV_SHARE * len(whole)), 1), _MOST_DEV)
    dev = [whole[(2 * index + 1) * len(whole) // (2 * count)] for index in range(count)]
    held_out = {clip.id for clip in dev}
    train = [clip for clip in clips if clip.id not in held_out]
    write_data_dir(args.data / "train", train)
    write_data_dir(args.data / "dev", dev)
    write_pairs(args.data / "dev" / "meta.lst", pair_up(dev, train), dev[0].language)
    log.info("%d clips for training, %d held out", len(train), len(dev))
