"""Options that several commands share, and what they open."""

import argparse
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from maskgct_plugin.choices import (
    BUNDLED_MODEL,
    DEFAULT_ASR,
    DEFAULT_LANGUAGE,
    DEFAULT_PRESET,
    PRECISIONS,
    PRESETS,
    PUBLISHED_MODEL,
)
from maskgct_plugin.errors import MaskGCTError
from maskgct_plugin.files import check_apart

if TYPE_CHECKING:
    from maskgct_plugin.checkpoints.checkpoint import Checkpoint
    from maskgct_plugin.sampling.presets import Preset
    from maskgct_plugin.tts import MaskGCT

_MAX_TEXT_MEGABYTES = 16
_OUTPUT_OPTIONS = "out", "out_dir", "srt"
Typed = TypeVar("Typed")


def add_model(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--model",
        default=PUBLISHED_MODEL,
        help=f"{BUNDLED_MODEL} (small, bundled), a folder or a hub name (default: %(default)s)",
    )


def add_language(parser: argparse.ArgumentParser) -> None:
    told = "of the text; English and Chinese are told apart by script (default: %(default)s)"
    parser.add_argument("--language", default=DEFAULT_LANGUAGE, help=told)


def add_lexicon(parser: argparse.ArgumentParser) -> None:
    lines = "your own pronunciations, a line for each, such as: Hermione = her-my-oh-nee"
    parser.add_argument("--lexicon", type=Path, metavar="FILE", help=lines)


def add_list(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    kinds = "a SeedTTS list, the LibriSpeech-PC list, a table, or an ESPnet data directory"
    add("list", type=Path, metavar="LIST", help=kinds)
    add("--corpus", type=Path, metavar="DIR", help="LibriSpeech, unless it lies beside its list")


def add_transcript(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--prompt-text", metavar="TEXT", help="the prompt's transcript (default: by ASR)")
    add("--prompt-language", metavar="LANGUAGE", help="(default: that of the text, or recognised)")


def add_voice(parser: argparse.ArgumentParser, required: bool) -> None:
    either = parser.add_mutually_exclusive_group(required=required).add_argument
    either("--prompt", type=Path, metavar="AUDIO", help="a recording of the voice; 3 s will do")
    either("--voice", type=Path, metavar="FILE", help="one that `maskgct voice` saved")
    add_transcript(parser)


def add_style(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    manner = "a recording or saved voice that gives the emotion, accent and pace"
    add("--style-prompt", type=Path, metavar="AUDIO", help=manner)
    add("--style-prompt-text", metavar="TEXT", help="its transcript (default: by ASR)")


def add_runtime(parser: argparse.ArgumentParser) -> None:
    add_model(parser)
    add = parser.add_argument
    add(
        "--device",
        default="auto",
        help="cpu, cuda, cuda:N or mps; `batch` takes several, with commas (default: a GPU if any)",
    )
    add("--precision", choices=PRECISIONS, default="auto", help="(default: %(default)s)")
    add("--compile", action="store_true", help="on a GPU: slower to start, and then faster")
    needed = "the Whisper for prompts and --best-of (default: %(default)s)"
    add("--asr", default=DEFAULT_ASR, metavar="MODEL", help=needed)


def add_synthesis(parser: argparse.ArgumentParser) -> None:
    add_sampling(parser)
    add_lexicon(parser)
    pace = "0.25 to 4 times the voice's own pace (default: %(default)s)"
    parser.add_argument("--speed", type=float, default=1, metavar="X", help=pace)
    best = "keep the best of N samples, by ASR"
    parser.add_argument("--best-of", type=int, default=1, metavar="N", help=best)


def add_sampling(parser: argparse.ArgumentParser) -> None:
    add_runtime(parser)
    add_language(parser)
    add_preset(parser)
    parser.add_argument("--seed", type=int, help="repeats a result (default: drawn, and shown)")


def add_preset(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--preset", choices=PRESETS, default=DEFAULT_PRESET, help="(default: %(default)s)")
    change = "change a setting of the preset, such as t2s.steps=10; may be repeated"
    add("--set", action="append", default=[], metavar="KEY=VALUE", help=change)


def open_checkpoint(args: argparse.Namespace) -> "Checkpoint":
    """With no weights loaded."""
    from maskgct_plugin.checkpoints.checkpoint import Checkpoint
    from maskgct_plugin.formats.lexicon import use_lexicon

    checkpoint = Checkpoint.open(args.model)
    if lexicon := getattr(args, "lexicon", None):
        use_lexicon(checkpoint.tokenizer, lexicon, getattr(args, "language", DEFAULT_LANGUAGE))
    return checkpoint


def open_model(args: argparse.Namespace) -> tuple["Checkpoint", "Preset"]:
    checkpoint = open_checkpoint(args)
    return checkpoint, checkpoint.config.presets.resolve(args.preset).with_settings(args.set)


def text(typed: Typed, file: Path | None, language: str) -> Typed | str:
    from maskgct_plugin.text.files import read_text

    return read_text(file, _MAX_TEXT_MEGABYTES, language) if file else typed


def load(args: argparse.Namespace, checkpoint: "Checkpoint") -> "MaskGCT":
    from maskgct_plugin.tts import MaskGCT

    return MaskGCT(checkpoint, args.device, args.precision, asr=args.asr, compile=args.compile)


def describe(args: argparse.Namespace, tts: "MaskGCT", seed: int, factor: float | None) -> str:
    speed = f", real-time factor {factor:.2f}" if factor else ""
    where = f"{tts.device}, {tts.precision}"
    preset = " ".join([args.preset, *args.set])
    return f"model {args.model}, preset {preset}, seed {seed}, {where}{speed}"


def check_inputs_are_kept(
    args: argparse.Namespace,
    outputs: Iterable[Path | None],
    more: Iterable[tuple[str, Path | None]] = (),
) -> None:
    """Refuse outputs that would replace a file that the command line names, or one of `more`."""
    named = [
        (f"the {name.replace('_', ' ')}", value)
        for name, value in vars(args).items()
        if isinstance(value, Path) and name not in _OUTPUT_OPTIONS
    ]
    check_apart(outputs, [*named, *more])


def check_voices(args: argparse.Namespace) -> None:
    """As far as can be done with no weights."""
    from maskgct_plugin.synthesis.prompt import is_saved_voice, read_prompt

    if args.prompt_text is not None and not args.prompt:
        raise MaskGCTError("--prompt-text needs --prompt")
    if getattr(args, "style_prompt_text", None) is not None and not args.style_prompt:
        raise MaskGCTError("--style-prompt-text needs --style-prompt")
    if args.voice and not args.voice.is_file():
        raise MaskGCTError(f"the voice {args.voice} is not a file")
    if args.prompt and not is_saved_voice(args.prompt):
        read_prompt(args.prompt)


def voice(args: argparse.Namespace, *more: str) -> dict[str, Any]:
    """The voice's options and `more`, as the keyword arguments of `MaskGCT.prepare`."""
    names = "prompt", "prompt_text", "voice", "prompt_language", "language", *more
    return {name: getattr(args, name) for name in names}
