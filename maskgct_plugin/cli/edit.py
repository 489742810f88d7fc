"""Change some words of a recording, and leave the rest of it as it is."""

import argparse
from pathlib import Path

from maskgct_plugin.choices import EDIT_BEST_OF
from maskgct_plugin.cli import options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("audio", type=Path, metavar="AUDIO")
    old = "its transcript, or any part of that (default: by ASR)"
    for side, meaning in (("from", old), ("to", "what that text should become")):
        either = parser.add_mutually_exclusive_group(required=side == "to").add_argument
        either(f"--{side}-text", metavar="TEXT", help=meaning)
        either(f"--{side}-text-file", type=Path, metavar="FILE")
    add("--out", type=Path, required=True, metavar="FILE", help=".wav or .flac loses nothing")
    add("--aligner", metavar="MODEL", help="a wav2vec 2.0 CTC model; English needs none")
    best = "keep the best of N samples of each change (default: %(default)s)"
    add("--best-of", type=int, default=EDIT_BEST_OF, metavar="N", help=best)
    options.add_lexicon(parser)
    options.add_sampling(parser)


def run(args: argparse.Namespace) -> None:
    from maskgct_plugin.audio.output import check_output

    check_output(args.out)
    options.check_inputs_are_kept(args, [args.out])
    old = options.text(args.from_text, args.from_text_file, args.language)
    new = options.text(args.to_text, args.to_text_file, args.language)
    checkpoint, preset = options.open_model(args)
    tts = options.load(args, checkpoint)
    given = {key: vars(args)[key] for key in ("language", "seed", "aligner", "best_of")}
    edited = tts.edit(args.audio, old, new, **given, preset=preset)
    edited.save(args.out)
    for change in edited.changes:
        start, end = change.old_span
        print(f"{start:.2f} to {end:.2f} s: {change.old_words!r} is now {change.new_words!r}")
    count = f"{len(edited.changes)} change{'s' * (len(edited.changes) != 1)}"
    print(f"Wrote {args.out}: {count}, {options.describe(args, tts, edited.seed, None)}")
