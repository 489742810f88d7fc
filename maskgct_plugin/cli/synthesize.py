"""Say a text in the voice of a prompt."""

import argparse
import os
import time
from pathlib import Path

from maskgct_plugin.choices import REFERENCE_PRESET
from maskgct_plugin.cli import options
from maskgct_plugin.errors import MaskGCTError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    text = parser.add_mutually_exclusive_group(required=True)
    text.add_argument("--text", help="what to say")
    text.add_argument("--text-file", type=Path, metavar="FILE", help="a file of what to say")
    add = parser.add_argument
    add("--out", type=Path, required=True, metavar="FILE", help="a .wav or .flac to write")
    add("--prompt", type=Path, required=True, metavar="AUDIO", help="3 to 10 s of the voice")
    add("--prompt-text", required=True, metavar="TEXT", help="what is said in the prompt")
    add("--duration", type=float, metavar="SECONDS", help="exact length (default: estimated)")
    options.add_synthesis(parser)


def run(args: argparse.Namespace) -> None:
    from maskgct_plugin.audio.output import check_output
    from maskgct_plugin.runtime.checkpoint import Checkpoint
    from maskgct_plugin.synthesis.length import LengthPlanner, Spoken
    from maskgct_plugin.synthesis.prompt import read_prompt
    from maskgct_plugin.synthesis.seeds import choose_seed
    from maskgct_plugin.text.files import read_text

    # The input is checked before torch is imported or gigabytes of weights are fetched.
    check_output(args.out)
    if all(map(os.path.exists, (args.out, args.prompt))) and args.out.samefile(args.prompt):
        raise MaskGCTError(f"--out would overwrite the prompt {args.prompt}")
    text = args.text if args.text_file is None else read_text(args.text_file)
    seed, prompt_language = choose_seed(args.seed), args.prompt_language or args.language
    as_original = args.preset == REFERENCE_PRESET
    checkpoint = Checkpoint.open(args.model)
    recording = read_prompt(args.prompt, checkpoint.config.window_seconds)
    read = checkpoint.tokenizer.read
    prompt = Spoken(read(args.prompt_text, prompt_language, "prompt text"), recording.seconds)
    reading = read(text, args.language)
    if args.duration is not None or not checkpoint.config.duration:
        LengthPlanner(checkpoint.config).plan(prompt, reading, args.duration, as_original)

    from maskgct_plugin.synthesis.tts import MaskGCT

    tts = MaskGCT(checkpoint, args.device, options.precision(args))
    voice = tts.voice(recording, args.prompt_text, prompt_language)
    start = time.perf_counter()
    speech = tts.synthesize(
        text,
        voice=voice,
        duration=args.duration,
        seed=seed,
        preset=args.preset,
        language=args.language,
    )
    factor = (time.perf_counter() - start) / speech.seconds
    speech.save(args.out)
    print(
        f"Wrote {args.out}: {speech.seconds:.2f} s, model {args.model}, preset {args.preset}, "
        f"seed {seed}, {tts.device}, {tts.precision}, real-time factor {factor:.2f}"
    )
