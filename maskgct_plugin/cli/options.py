"""Options that several commands share."""

import argparse

from maskgct_plugin.choices import (
    BUNDLED_MODEL,
    DEFAULT_LANGUAGE,
    DEFAULT_PRESET,
    PRECISIONS,
    PRESETS,
    PUBLISHED_MODEL,
    REFERENCE_PRESET,
)


def add_model(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--model",
        default=PUBLISHED_MODEL,
        help=f"{BUNDLED_MODEL} (small, bundled), a folder or a hub name (default: %(default)s)",
    )


def add_synthesis(parser: argparse.ArgumentParser) -> None:
    add_model(parser)
    add_language(parser)
    add = parser.add_argument
    add("--prompt-language", metavar="LANGUAGE", help="(default: that of the text)")
    add("--preset", choices=PRESETS, default=DEFAULT_PRESET, help="(default: %(default)s)")
    add("--seed", type=int, help="repeats a result (default: drawn, and shown)")
    add("--device", default="auto", help="cpu, cuda or cuda:N (default: a GPU if there is one)")
    add("--precision", choices=PRECISIONS, default="auto", help="(default: %(default)s)")


def precision(args: argparse.Namespace) -> str:
    """`reference` is always fp32, so its weights need not be loaded twice."""
    is_reference = args.preset == REFERENCE_PRESET
    return "fp32" if is_reference and args.precision == "auto" else args.precision


def add_language(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--language", default=DEFAULT_LANGUAGE, help="of the text (default: %(default)s)"
    )
