"""Set scored systems side by side: Markdown, LaTeX and one HTML page."""

import argparse
from pathlib import Path

from maskgct_eval.cli import options
from maskgct_plugin.files import check_folder


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("results", type=Path, nargs="+", metavar="RESULTS", help="folders that `score` wrote")
    add("--out", type=Path, required=True, metavar="DIR")
    add("--baseline", metavar="NAME", help="of the paired differences (default: the first)")
    worst = "items with audio, for each system (default: %(default)s)"
    add("--worst", type=options.positive, default=5, metavar="N", help=worst)


def run(args: argparse.Namespace) -> None:
    from maskgct_eval.report.comparison import Comparison
    from maskgct_eval.report.files import announce, write_report

    check_folder(args.out)
    comparison = Comparison.read(args.results, args.baseline)
    write_report(comparison, args.out, args.worst)
    print(announce(comparison, args.out))
    if comparison.not_run:
        raise comparison.not_run[0]
