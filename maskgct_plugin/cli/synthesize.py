"""Synthesise a text of any length in the voice of a prompt."""

import argparse
import time
from pathlib import Path

from maskgct_plugin.cli import options
from maskgct_plugin.files import check_file


def add_arguments(parser: argparse.ArgumentParser) -> None:
    text = parser.add_mutually_exclusive_group(required=True)
    text.add_argument("--text", help="what to synthesise")
    text.add_argument("--text-file", type=Path, metavar="FILE", help="a file of what to synthesise")
    add = parser.add_argument
    add("--out", type=Path, required=True, metavar="FILE", help="a .wav, .flac, .mp3 or .ogg")
    add("--srt", type=Path, metavar="FILE", help="also write each piece's times, as subtitles")
    add("--duration", type=float, metavar="SECONDS", help="exact length (default: estimated)")
    add(
        "--force",
        action="store_true",
        help="synthesise every piece again, though OUT.pieces has it",
    )
    options.add_voice(parser, required=True)
    options.add_style(parser)
    options.add_synthesis(parser)


def run(args: argparse.Namespace) -> None:
    from maskgct_plugin.audio.output import audio_writer, check_output
    from maskgct_plugin.audio.units import SAMPLE_RATE
    from maskgct_plugin.synthesis.pace import check_duration, check_speed
    from maskgct_plugin.synthesis.parsing import ParsedText
    from maskgct_plugin.synthesis.seeds import choose_seed
    from maskgct_plugin.synthesis.speech import Piece, write_subtitles

    # The input is checked before torch is imported or gigabytes of weights are fetched.
    check_output(args.out)
    if args.srt:
        check_file(args.srt, ".srt")
    options.check_inputs_are_kept(args, [args.out, args.srt])
    check_duration(args.duration)
    check_speed(args.speed, args.duration)
    text = options.text(args.text, args.text_file, args.language)
    seed, (checkpoint, preset) = choose_seed(args.seed), options.open_model(args)
    parsed = ParsedText.read(text, args.language, checkpoint.tokenizer)
    options.check_voices(args)

    tts = options.load(args, checkpoint)
    given = options.voice(args, "duration", "speed", "best_of", "style_prompt", "style_prompt_text")
    cache = Path(f"{args.out}.pieces")
    if resumes := args.text_file and len(parsed.chunks) > 1:
        given |= {"cache": cache, "force": args.force, "seed": args.seed}
        speeches = tts.narrate(parsed, **given, preset=preset)
    else:
        speeches = tts.generate([tts.prepare(parsed, **given, seed=seed, preset=preset)])
    tts.release_encoders()  # before T2S and S2A are read, so that the two never add up
    tts.pipeline(preset)
    start, seconds, pieces = time.perf_counter(), 0.0, list[Piece]()
    with audio_writer(args.out, SAMPLE_RATE) as append:
        for speech in speeches:
            append(speech.audio)
            seconds, seed = seconds + speech.seconds, speech.seed
            pieces += speech.pieces
    if args.srt:
        write_subtitles(args.srt, pieces)
    reused = sum(piece.is_reused for piece in pieces)
    kept = f"{len(pieces)} pieces, {reused} reused from {cache}, " if resumes else ""
    factor = None if reused else (time.perf_counter() - start) / seconds
    print(f"Wrote {args.out}: {seconds:.2f} s, {kept}{options.describe(args, tts, seed, factor)}")
