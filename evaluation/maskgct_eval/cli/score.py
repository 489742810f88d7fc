"""Score a folder of <id>.wav: error rate, similarity and more, with intervals."""

import argparse
import dataclasses
from pathlib import Path

from maskgct_eval.cli import options
from maskgct_plugin.errors import MaskGCTError
from maskgct_plugin.jobs import Job


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_list(parser)
    add = parser.add_argument
    add("outputs", type=Path, metavar="WAV_DIR", help="<id>.wav, or a system's folder from `run`")
    add("--out", type=Path, required=True, metavar="DIR", help="for results.json and items.csv")
    add("--job", type=Job.parse, metavar="I/N", help="only fill the cache, with one share of N")
    add = parser.add_argument_group(
        "to record of outputs that neither `run` nor `maskgct batch` made"
    ).add_argument
    add("--name", help="of the system (default: the folder's)")
    add("--lengths", choices=("estimated", "true", "given"), help="(default: not stated)")
    add("--seed", type=int)
    add("--revision", help="of the system")
    options.add_force(parser)
    options.add_scorers(parser)


def run(args: argparse.Namespace) -> None:
    from maskgct_eval.outputs import Outputs
    from maskgct_eval.report.text import summary

    test_set = options.test_set(args)
    outputs = Outputs.open(args.outputs, [item.id for item in test_set.items])
    options.check_out(args, [])
    stated = {key: vars(args)[key] for key in ("name", "lengths", "revision") if vars(args)[key]}
    if outputs.system.kind and (args.seed is not None or stated.keys() - {"name"}):
        raise MaskGCTError(f"{args.outputs} states its own lengths, seeds and revision")
    if args.seed is not None:
        stated["seeds"] = [args.seed]
        outputs = dataclasses.replace(outputs, folders={args.seed: args.outputs})
    outputs = dataclasses.replace(outputs, system=outputs.system.model_copy(update=stated))

    evaluator = options.evaluator(args, test_set)
    if args.job:
        evaluator.prepare(outputs, args.job)
        print("This share is done. When all are, the command without --job writes the results.")
        return
    results = evaluator.score(outputs, args.out)
    print(summary(results))
    print(f"Wrote results.json, items.csv and the files for VERSA to {args.out}")
