"""Build a blind CMOS and SMOS test as a static page, or score what its raters sent back."""

import argparse
from pathlib import Path

from maskgct_eval.cli import options
from maskgct_plugin.errors import IncompleteWarning, warn
from maskgct_plugin.files import check_folder, write_text


def add_arguments(parser: argparse.ArgumentParser) -> None:
    steps = parser.add_subparsers(dest="step", required=True, metavar="STEP")
    build = steps.add_parser("build", help="write DIR/page for the raters, and DIR/key.json")
    options.add_list(build)
    add = build.add_argument
    add("outputs", type=Path, nargs="+", metavar="WAV_DIR", help="a folder for each system")
    add("--out", type=Path, required=True, metavar="DIR")
    add("--items", type=options.positive, default=20, metavar="N", help="(default: %(default)s)")
    add("--anchor", metavar="NAME", help="CMOS's 0 (default: the real recordings, else the first)")
    add("--seed", type=int, default=0, help="chooses the items (default: %(default)s)")

    add = steps.add_parser("score", help="write listening.json and listening.md").add_argument
    add("test", type=Path, metavar="DIR", help="the folder with key.json")
    add("ratings", type=Path, nargs="+", metavar="RATINGS", help="returned files, or their folder")


def run(args: argparse.Namespace) -> None:
    (_build if args.step == "build" else _score)(args)


def _build(args: argparse.Namespace) -> None:
    from maskgct_eval.listening.build import build_test
    from maskgct_eval.outputs import NotRunError, Outputs

    check_folder(args.out)
    outputs = []
    for folder in args.outputs:
        try:
            outputs.append(Outputs.open(folder))
        except NotRunError as error:
            warn(
                f"{error.name} is left out, since it did not run: {error.cause}", IncompleteWarning
            )
    key = build_test(options.test_set(args), outputs, args.out, args.items, args.anchor, args.seed)
    print(
        f"Wrote a test of {len(key.trials)} trials. Give raters the folder {args.out / 'page'} "
        "alone: key.json tells which system is which."
    )


def _score(args: argparse.Namespace) -> None:
    from maskgct_eval.listening.formats import KEY_FILE, Key
    from maskgct_eval.listening.tally import as_table, read_returns, tally

    folder = args.test if args.test.is_dir() else args.test.parent
    key = Key.read(folder / KEY_FILE)
    outcome = tally(key, read_returns(args.ratings, key))
    table = as_table(outcome).markdown()
    outcome.write(folder / "listening.json")
    write_text(folder / "listening.md", table)
    print(f"{table}\nWrote listening.json and listening.md to {folder}")
