"""Options that several commands share."""

import argparse

from maskgct_plugin.choices import BUNDLED_MODEL, DEFAULT_LANGUAGE, PUBLISHED_MODEL


def add_model(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--model",
        default=PUBLISHED_MODEL,
        help=f"{BUNDLED_MODEL} (small, bundled), a folder or a hub name (default: %(default)s)",
    )


def add_language(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--language", default=DEFAULT_LANGUAGE, help="of the text (default: %(default)s)"
    )
