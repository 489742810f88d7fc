"""Scoring from Python. Each function is also a command of `maskgct-eval`."""

import dataclasses
import logging
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from maskgct_eval.clips import write_wave
from maskgct_eval.experiment import speak_and_score
from maskgct_eval.lists import open_list
from maskgct_eval.outputs import Outputs, check_has_run
from maskgct_eval.report.comparison import Comparison
from maskgct_eval.report.files import check_inputs_are_kept, write_report
from maskgct_eval.report.grouping import load_all
from maskgct_eval.report.paper import PaperTable
from maskgct_eval.report.text import summary
from maskgct_eval.results import Results
from maskgct_eval.scorer_set import Options
from maskgct_eval.scoring import Evaluator
from maskgct_eval.systems.plan import Systems
from maskgct_eval.versa import write_versa_files
from maskgct_plugin.errors import MaskGCTError, quoted
from maskgct_plugin.files import check_folder

log = logging.getLogger(__name__)

Place = str | Path


class Result(Results):
    """One system on one list, as `results.json` holds it. It shows as a table in a notebook.

    Attributes:
        metrics: By name, each with `value`, and `low` and `high` of its 95% interval.
        items: A row for each expected output, with its `transcript` and `scores`.
        real: The same two for the list's real recordings, or None.
    """

    def __repr__(self) -> str:
        return summary(self)

    __str__ = __repr__

    def _repr_html_(self) -> str:
        return Comparison([self])._repr_html_()


def score(
    test_set: Place,
    outputs: Place | Mapping[str, Any],
    *,
    out: Place | None = None,
    name: str | None = None,
    corpus: Place | None = None,
    language: str | None = None,
    **options: Any,
) -> Result:
    """Score one system's audio.

    Args:
        test_set: A list's file or folder, or a name such as "librispeech-pc".
        outputs: A folder of `<id>.wav`, or by id either `(samples, rate)` or a `Speech`.
        out: A folder for `results.json` and `items.csv`. By default nothing is written.
        name: Of the system. By default the folder's.
        corpus: Where the list's audio is, if the list does not say.
        language: Of the list. By default it is told by its script.
        **options: `protocol`, `asr`, `speaker`, `metrics` and the others of `Options`.
    """
    items, folder = open_list(test_set, corpus, language), Path(out or ".")
    if out:
        check_folder(folder)
        check_inputs_are_kept([folder], [Path(test_set)])
    evaluator, ids = Evaluator(items, Options(**options)), [item.id for item in items.items]
    with tempfile.TemporaryDirectory() as scratch:
        if isinstance(outputs, Mapping):
            (place := Path(scratch, "system")).mkdir()
            _write_all(outputs, set(ids), place)
        else:
            place = Path(outputs)
        found = Outputs.open(place, ids)
        if name:
            found = dataclasses.replace(
                found, system=found.system.model_copy(update={"name": name})
            )
        has_files = not isinstance(outputs, Mapping)
        results = evaluator.score(found, folder, saves=bool(out) and has_files)
    if out and not has_files:
        write_versa_files([], folder)  # an earlier run's would name other audio
        results.save(folder)
    return _result(results)


def run(
    test_set: Place,
    systems: Mapping[str, Any] | Sequence[Place] | Place,
    *,
    out: Place,
    seeds: Sequence[int] | None = None,
    corpus: Place | None = None,
    language: str | None = None,
    **options: Any,
) -> Comparison:
    """Have systems speak a list into `out`, score them, and write the report there.

    A system that cannot run is named in a warning and in the comparison's `not_run`.

    Args:
        test_set: As for `score`.
        systems: By name, each a callable, a peer's or a model's name, or settings as in a YAML
            file. Or such names and files alone. A callable gets, by the names of its parameters,
            any of `text`, `prompt` (a path), `prompt_text`, `prompt_language`, `language`,
            `duration`, `seed` and `id`, and returns `(samples, rate)` or a `Speech`. Its audio is
            made anew each time, unless it is given as `{"function": f, "revision": "v1"}`.
        out: The folder for each system's audio and results, and for the report.
        seeds: Each item is synthesised once for each. By default, 0.
        corpus: As for `score`.
        language: As for `score`.
        **options: As for `score`.
    """
    if isinstance(systems, Mapping):
        plan = Systems.parse({"seeds": list(seeds or [0]), "systems": systems}, "`systems`")
    else:
        plan = Systems.gather([systems] if isinstance(systems, Place) else systems, seeds)
    items, folder, chosen = open_list(test_set, corpus, language), Path(out), Options(**options)
    check_folder(folder)
    check_inputs_are_kept([folder, *(folder / name for name in plan.systems)], [Path(test_set)])
    plan = plan.on(str(chosen.device))
    done = speak_and_score(
        plan, items, folder, Evaluator(items, chosen), log.info, force=chosen.force
    )
    if not done.comparison:
        check_has_run(folder / done.troubled[0])
    assert done.comparison
    return Comparison(list(map(_result, done.comparison.results)), None, done.comparison.not_run)


def compare(
    *results: Results | Place, baseline: str | None = None, out: Place | None = None
) -> Comparison:
    """Set systems side by side on one list, with paired differences.

    Args:
        *results: What `score` returned, or folders that hold a `results.json`.
        baseline: The name of the system that the others are set against. By default the first.
        out: A folder for `RESULTS.md`, `results.tex` and `report.html`.
    """
    if not results:
        raise MaskGCTError("there are no results to compare")
    comparison = Comparison.read(_places(results), baseline)
    if out:
        write_report(comparison, Path(out))
    return comparison


def table(
    *results: Results | Comparison | Place, out: Place | None = None, **style: Any
) -> PaperTable:
    """Make one table across lists, for a paper.

    Args:
        *results: What `score` or `run` returned, or folders with results at any depth.
        out: A folder for `table.tex` and `table.md`.
        **style: `columns`, `intervals`, `titles`, `caption` and `label`, as for `PaperTable`.
    """
    made = PaperTable(list(load_all(_places(results))), **style)
    if out:
        made.save(out)
    return made


def _places(given: Sequence[Any]) -> list[Path | Results]:
    places: list[Path | Results] = []
    for one in given:
        if isinstance(one, Comparison | list | tuple):
            places += _places(one.results if isinstance(one, Comparison) else one)
        else:
            places.append(one if isinstance(one, Results) else Path(one))
    return places


def _result(results: Results) -> Result:
    return Result.model_construct(**dict(results)).at(results.folder)


def _write_all(outputs: Mapping[str, Any], ids: set[str], folder: Path) -> None:
    for key, audio in outputs.items():
        if key not in ids:
            raise MaskGCTError(
                f"the list has no item {key!r}; one of its ids is {quoted(min(ids))}"
            )
        try:
            write_wave(folder / f"{key}.wav", audio)
        except MaskGCTError as error:
            raise MaskGCTError(f"the output {key}: {error}") from error
