"""Options that several commands share, and what they open."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING

from maskgct_plugin.choices import (
    BUNDLED_MODEL,
    DEFAULT_LANGUAGE,
    DEFAULT_PRESET,
    DEFAULT_RECOGNISER,
    PRECISIONS,
    PRESETS,
    PUBLISHED_MODEL,
    REFERENCE_PRESET,
)
from maskgct_plugin.errors import MaskGCTError

if TYPE_CHECKING:
    from maskgct_plugin.runtime.checkpoint import Checkpoint
    from maskgct_plugin.synthesis.tts import MaskGCT
    from maskgct_plugin.synthesis.voice import Voice

VOICE_SUFFIX = ".safetensors"


def add_model(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--model",
        default=PUBLISHED_MODEL,
        help=f"{BUNDLED_MODEL} (small, bundled), a folder or a hub name (default: %(default)s)",
    )


def add_language(parser: argparse.ArgumentParser) -> None:
    told = "of the text; English and Chinese are told apart by script (default: %(default)s)"
    parser.add_argument("--language", default=DEFAULT_LANGUAGE, help=told)


def add_transcript(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--prompt-text", metavar="TEXT", help="what is said in the prompt (default: recognised)")
    add("--prompt-language", metavar="LANGUAGE", help="(default: that of the text, or recognised)")


def add_voice(parser: argparse.ArgumentParser, required: bool) -> None:
    either = parser.add_mutually_exclusive_group(required=required).add_argument
    either("--prompt", type=Path, metavar="AUDIO", help="a recording of the voice; 3 s will do")
    either("--voice", type=Path, metavar="FILE", help="one that `maskgct voice` saved")
    add_transcript(parser)


def add_runtime(parser: argparse.ArgumentParser) -> None:
    add_model(parser)
    add = parser.add_argument
    add(
        "--device",
        default="auto",
        help="cpu, cuda or cuda:N; `batch` takes several, with commas (default: a GPU if any)",
    )
    add("--precision", choices=PRECISIONS, default="auto", help="(default: %(default)s)")
    needed = "the Whisper for prompts and --best-of (default: %(default)s)"
    add("--asr", default=DEFAULT_RECOGNISER, metavar="MODEL", help=needed)


def add_synthesis(parser: argparse.ArgumentParser) -> None:
    add_runtime(parser)
    add_language(parser)
    add = parser.add_argument
    add("--preset", choices=PRESETS, default=DEFAULT_PRESET, help="(default: %(default)s)")
    add("--seed", type=int, help="repeats a result (default: drawn, and shown)")
    add("--best-of", type=int, default=1, metavar="N", help="keep the best heard of N samples")


def load(args: argparse.Namespace, checkpoint: "Checkpoint") -> "MaskGCT":
    from maskgct_plugin.synthesis.tts import MaskGCT

    return MaskGCT(checkpoint, args.device, args.precision, asr=args.asr)


def check_voice(args: argparse.Namespace) -> None:
    """As far as can be done with no weights."""
    from maskgct_plugin.synthesis.prompt import read_prompt

    if args.prompt_text is not None and not args.prompt:
        raise MaskGCTError("--prompt-text needs --prompt")
    if args.voice and not args.voice.is_file():
        raise MaskGCTError(f"the voice {args.voice} is not a file")
    if args.prompt and args.prompt.suffix.lower() != VOICE_SUFFIX:
        read_prompt(args.prompt)


def voice(args: argparse.Namespace, tts: "MaskGCT") -> "Voice":
    language = args.prompt_language or (args.prompt_text and args.language)
    if args.voice or args.prompt.suffix.lower() == VOICE_SUFFIX:
        from maskgct_plugin.synthesis.voice import Voice

        return Voice.load(args.voice or args.prompt)
    return tts.voice(args.prompt, args.prompt_text, language, tidy=args.preset != REFERENCE_PRESET)


def describe(args: argparse.Namespace, tts: "MaskGCT", seed: int, factor: float | None) -> str:
    speed = f", real-time factor {factor:.2f}" if factor else ""
    where = f"{tts.device}, {tts.precision}"
    return f"model {args.model}, preset {args.preset}, seed {seed}, {where}{speed}"
