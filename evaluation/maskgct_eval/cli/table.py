"""Make one table across lists, for a paper: LaTeX and Markdown."""

import argparse
from pathlib import Path

from maskgct_eval.cli import options
from maskgct_plugin.files import check_folder


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "results",
        type=Path,
        nargs="+",
        metavar="RESULTS",
        help="folders with results, at any depth",
    )
    add("--out", type=Path, required=True, metavar="DIR")
    options.add_style(parser)


def run(args: argparse.Namespace) -> None:
    from maskgct_eval.report.grouping import load_all
    from maskgct_eval.report.paper import FILES, PaperTable

    check_folder(args.out)
    table = PaperTable(list(load_all(args.results)), **options.style(args))
    table.save(args.out)
    print(f"{table}\nWrote {' and '.join(FILES)} to {args.out}")
