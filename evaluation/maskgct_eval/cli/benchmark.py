"""From nothing to a paper's table: fetch the lists, install the peers, run, score and tabulate."""

import argparse
import logging
import re
from pathlib import Path

from maskgct_eval.cli import options
from maskgct_plugin.errors import MaskGCTError, SomeFailedError

log = logging.getLogger(__name__)

_PUBLISHED = ["librispeech-pc", "seedtts-en", "seedtts-zh"]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_systems(parser)
    add = parser.add_argument
    add("--out", type=Path, required=True, metavar="DIR")
    lists = f"files, or of {options.NAMED_LISTS} (default: the first three); "
    lists += "NAME=PATH says where its audio is"
    add("--lists", nargs="+", default=_PUBLISHED, metavar="LIST", help=lists)
    add(
        "--items",
        type=options.positive,
        metavar="N",
        help="of each list, for a trial (default: all)",
    )
    protocols = "one for each list; auto is the one published for it, and the default"
    add("--protocols", nargs="+", type=str.lower, metavar="NAME", help=protocols)
    options.add_seeds(parser)
    options.add_force(parser)
    options.add_scorers(parser, protocol=False)
    options.add_style(parser)


def run(args: argparse.Namespace) -> None:
    from maskgct_eval.experiment import speak_and_score
    from maskgct_eval.lists import open_list
    from maskgct_eval.report.paper import FILES, PaperTable, check_label
    from maskgct_eval.results import Results
    from maskgct_eval.systems.plan import Systems

    check_label(args.label)
    for option in ("protocols", "titles"):
        if (given := vars(args)[option]) and len(given) != len(args.lists):
            raise MaskGCTError(f"--{option} needs one for each of the {len(args.lists)} lists")
    plan = Systems.gather(args.systems, args.seeds).on(args.device)
    options.check_out(args, [])
    sets = [open_list(name) for name in args.lists]
    sets = [items.few(args.items) for items in sets] if args.items else sets
    folders = [args.out / re.sub(r"\W+", "-", items.name.lower()).strip("-") for items in sets]
    if twice := [f for f in folders if folders.count(f) > 1]:
        raise MaskGCTError(f"two lists would both go to {twice[0]}: rename one")
    protocols = [
        None if name == "auto" else name for name in args.protocols or ["auto"] * len(sets)
    ]
    # Every model is found before any system runs.
    evaluators = [
        options.evaluator(args, s, protocol=p) for s, p in zip(sets, protocols, strict=True)
    ]
    known = {"wer": None, "sim": None} if evaluators[0].scorers.speaker else {"wer": None}
    known |= {column.name: None for evaluator in evaluators for column in evaluator.columns}
    if unknown := [name for name in args.columns or () if name.lower() not in known]:
        raise MaskGCTError(
            f"{unknown[0]} of --columns is not measured: add it to --metrics, "
            f"or choose from {', '.join(known)}"
        )

    results, troubled, titles = list[Results](), list[str](), list[str]()
    for number, (items, folder, evaluator) in enumerate(
        zip(sets, folders, evaluators, strict=True)
    ):
        able = {
            n: s
            for n, s in plan.systems.items()
            if items.language in (s.languages or [items.language])
        }
        for name in plan.systems.keys() - able.keys():
            log.info(
                "%s does not speak %s, and is left out of %s", name, items.language, items.name
            )
        own = plan.model_copy(update={"systems": able})
        done = speak_and_score(
            own, items, folder, evaluator, print, force=args.force, installs=True
        )
        troubled += done.troubled
        if done.comparison:
            results += done.comparison.results
            titles += args.titles[number : number + 1] if args.titles else []
    args.titles = titles
    table = PaperTable(results, **options.style(args))
    table.save(args.out)
    print(
        f"\n{table}\nWrote {' and '.join(FILES)} to {args.out}, and a report to each list's folder"
    )
    if troubled:
        raise SomeFailedError(f"outputs are missing from {', '.join(dict.fromkeys(troubled))}")
