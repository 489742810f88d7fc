"""Run several systems on a test set, score them, and write the report."""

import contextlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from maskgct_eval.outputs import NotRunError, Outputs
from maskgct_eval.report.comparison import Comparison
from maskgct_eval.report.files import write_report
from maskgct_eval.scoring import Evaluator
from maskgct_eval.systems.install import install_for
from maskgct_eval.systems.plan import Systems
from maskgct_eval.systems.running import check_folder_is_ours, noting_failure, speak_all
from maskgct_eval.testset import TestSet
from maskgct_plugin.errors import warn
from maskgct_plugin.jobs import WHOLE, Job
from maskgct_plugin.locks import lock_folder


@dataclass
class Experiment:
    ran: list[Path] = field(default_factory=list)  # the systems' folders
    troubled: list[str] = field(default_factory=list)  # the names of those that lack outputs
    comparison: Comparison | None = None


def speak_and_score(
    plan: Systems,
    test_set: TestSet,
    out: Path,
    evaluator: Evaluator | None,
    say: Callable[[str], object],
    job: Job = WHOLE,
    force: bool = False,
    installs: bool = False,
) -> Experiment:
    """A system that fails does not stop the others. The first that ran is the baseline."""
    done = Experiment()

    @contextlib.contextmanager
    def going_on() -> Iterator[None]:
        try:
            yield
        except NotRunError as error:
            done.troubled.append(error.name)
            warn(str(error))

    with contextlib.ExitStack() as locks:
        for name in plan.systems:
            check_folder_is_ours(out / name, test_set)
            locks.enter_context(lock_folder(out / name, job))
        for name, system in plan.systems.items():
            with going_on(), noting_failure(out / name, job):
                if installs:
                    install_for(system)
                system.check()
        for name in [name for name in plan.systems if name not in done.troubled]:
            folder, system = out / name, plan.systems[name]
            with going_on():
                outcome = speak_all(
                    name, system, system.seeds or plan.seeds, test_set, folder, job, force
                )
                done.ran.append(folder)
                done.troubled += [name] * bool(outcome.faults)
                for output, fault in outcome.faults.items():
                    warn(f"{output} failed: {fault}")
                there = outcome.made + outcome.reused
                say(
                    f"{name}: {there} of {there + len(outcome.faults)} outputs are in {folder}, "
                    f"{outcome.made} new and {outcome.reused} reused"
                )
        if evaluator and done.ran:
            for folder in done.ran:
                evaluator.score(Outputs.open(folder), folder)
            evaluator.scorers.release()
            done.comparison = Comparison.read([out / name for name in plan.systems])
            write_report(done.comparison, out)
    return done
