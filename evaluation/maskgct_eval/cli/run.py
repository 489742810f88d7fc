"""Have systems speak a list, into DIR/<system>."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING

from maskgct_eval.cli import options
from maskgct_plugin.errors import MaskGCTError, SomeFailedError, quoted
from maskgct_plugin.jobs import WHOLE, Job

if TYPE_CHECKING:
    from maskgct_eval.systems.plan import Systems
    from maskgct_eval.testset import TestSet


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_list(parser)
    options.add_systems(parser)
    add = parser.add_argument
    add("--out", type=Path, required=True, metavar="DIR")
    add("--only", nargs="+", metavar="NAME", help="these systems alone")
    options.add_seeds(parser)
    options.add_force(parser)
    either = parser.add_mutually_exclusive_group().add_argument
    either("--job", type=Job.parse, default=WHOLE, metavar="I/N", help="every Nth item, from I")
    either("--score", action="store_true", help="then score each system, and compare them in DIR")
    options.add_scorers(parser)


def run(args: argparse.Namespace) -> None:
    from maskgct_eval.systems.plan import Systems

    plan = Systems.gather(args.systems, args.seeds).on(args.device)
    if unknown := [name for name in args.only or () if name not in plan.systems]:
        raise MaskGCTError(
            f"there is no system {quoted(unknown[0])} among {', '.join(plan.systems)}"
        )
    chosen = {name: plan.systems[name] for name in args.only or plan.systems}
    run_systems(
        args,
        plan.model_copy(update={"systems": chosen}),
        options.test_set(args),
        args.job,
        args.score,
    )


def run_systems(
    args: argparse.Namespace, plan: "Systems", test_set: "TestSet", job: Job, then_score: bool
) -> None:
    from maskgct_eval.experiment import speak_and_score
    from maskgct_eval.report.files import announce

    options.check_out(args, [args.out / name for name in plan.systems])
    evaluator = options.evaluator(args, test_set) if then_score else None  # a lack is found at once
    done = speak_and_score(plan, test_set, args.out, evaluator, print, job, args.force)
    if done.comparison:
        print(announce(done.comparison, args.out))
    if done.troubled:
        raise SomeFailedError(f"outputs are missing from {', '.join(done.troubled)}")
