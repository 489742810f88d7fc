"""Give a recording another voice, and keep its words and timing. It needs no transcript."""

import argparse
from pathlib import Path

from maskgct_plugin.cli import options
from maskgct_plugin.files import check_apart


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("audio", type=Path, metavar="AUDIO")
    add("--out", type=Path, required=True, metavar="FILE", help="a .wav, .flac, .mp3 or .ogg")
    options.add_voice(parser, required=True)
    options.add_sampling(parser)


def run(args: argparse.Namespace) -> None:
    from maskgct_plugin.audio.output import check_output
    from maskgct_plugin.runtime.checkpoint import Checkpoint

    check_output(args.out)
    check_apart([args.out], {"recording": args.audio, "prompt": args.prompt})
    options.check_voice(args)
    tts = options.load(args, Checkpoint.open(args.model))
    is_saved = args.voice or args.prompt.suffix.lower() == options.VOICE_SUFFIX
    target = {"voice": args.voice or args.prompt} if is_saved else {"prompt": args.prompt}
    speech = tts.convert(args.audio, **target, seed=args.seed, preset=args.preset)
    speech.save(args.out)
    how = options.describe(args, tts, speech.seed, None)
    print(f"Wrote {args.out}: {speech.seconds:.2f} s, {how}")
