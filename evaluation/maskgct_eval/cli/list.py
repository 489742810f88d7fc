"""Write a list as a CSV table, for `maskgct batch` or any other tool."""

import argparse
from pathlib import Path

from maskgct_eval.cli import options
from maskgct_plugin.files import check_apart, check_file

_COLUMNS = (
    "id",
    "text",
    "prompt",
    "prompt_text",
    "prompt_language",
    "reference",
    "duration",
    "speaker",
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_list(parser)
    parser.add_argument("--out", type=Path, required=True, metavar="FILE.csv")


def run(args: argparse.Namespace) -> None:
    from maskgct_plugin.formats.tables import write_sheet

    check_file(args.out, ".csv")
    check_apart([args.out], [("the list", args.list), ("the corpus", args.corpus)])
    found = options.test_set(args)
    rows = ([found.language, *(_cell(getattr(item, c)) for c in _COLUMNS)] for item in found.items)
    write_sheet(args.out, ["language", *_COLUMNS], rows)
    print(f"Wrote {len(found.items)} items to {args.out}")


def _cell(value: object) -> object:
    return str(value.absolute()) if isinstance(value, Path) else value
