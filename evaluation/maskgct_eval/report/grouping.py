"""Results of several lists and seeds, as one comparison for each list."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from maskgct_eval.outputs import NotRunError, Provenance
from maskgct_eval.report.comparison import Comparison
from maskgct_eval.report.freshness import load_current
from maskgct_eval.results import RESULTS_FILE, Results
from maskgct_plugin.errors import IncompleteWarning, MaskGCTError, quoted, warn


def load_all(given: Sequence[Path | Results]) -> Iterator[Results]:
    """A folder with no results of its own stands for all that lie below it."""
    seen = set()
    for one in given:
        if isinstance(one, Results):
            yield one
            continue
        own = one / RESULTS_FILE if one.is_dir() else one
        below = [] if own.exists() else sorted(one.rglob(RESULTS_FILE))
        for file in below or [own]:
            if file.resolve() not in seen:
                seen.add(file.resolve())
                try:
                    yield load_current(file)
                except NotRunError as error:
                    warn(str(error), IncompleteWarning)


def by_list(results: Sequence[Results]) -> list[Comparison]:
    """Results that bear one system's name must be of one system. Its seeds are pooled."""
    groups = defaultdict[object, dict[str, list[Results]]](lambda: defaultdict(list))
    systems: dict[str, Provenance] = {}
    for one in results:
        if _identity(systems.setdefault(one.system.name, one.system)) != _identity(one.system):
            raise MaskGCTError(
                f"results named {quoted(one.system.name)} differ in revision, settings or lengths: "
                "give each system a name of its own"
            )
        groups[one.test_set.fingerprint, one.protocol.name][one.system.name].append(one)
    return [Comparison(list(map(_pooled, named.values()))) for named in groups.values()]


def _identity(system: Provenance) -> object:
    return system.model_dump(include={"kind", "revision", "lengths", "settings", "resolved"})


def _pooled(runs: Sequence[Results]) -> Results:
    first, seeds = runs[0], [seed for run in runs for seed in run.system.seeds]
    if len(runs) == 1:
        return first
    if not all(run.system.seeds for run in runs) or len(set(seeds)) < len(seeds):
        raise MaskGCTError(
            f"{first.system.name} is on {first.test_set.name} twice, with no seeds that differ"
        )
    if any(run.models != first.models for run in runs):
        raise MaskGCTError(f"the seeds of {first.system.name} were scored with different models")
    rows = [row for run in runs for row in run.items]
    return first.model_copy(
        update={
            "system": first.system.model_copy(update={"seeds": seeds}),
            "items": rows,
            "expected": sum(run.expected for run in runs),
            "scored": sum(run.scored for run in runs),
            "metrics": {
                c.name: estimate for c in first.definitions if (estimate := c.estimate(rows))
            },
        }
    )
