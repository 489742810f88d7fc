"""CMOS and SMOS from the raters' files, with intervals over both raters and items."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from maskgct_eval.intervals import Estimate, crossed_mean
from maskgct_eval.listening.formats import SCALES, Answer, Key, Outcome, Return, Trial
from maskgct_eval.report.comparison import shown
from maskgct_eval.report.markup import Table
from maskgct_plugin.errors import MaskGCTError, quoted, warn

_TO_PASS = {"cmos": 1, "smos": 4}
_FEW_RATERS = 6


def read_returns(paths: Sequence[Path], key: Key) -> dict[str, Return]:
    """By rater. A file that was sent twice counts once."""
    files = [
        f for path in paths for f in (sorted(path.glob("*.json")) if path.is_dir() else [path])
    ]
    if not files:
        raise MaskGCTError(f"{paths[0]} holds no .json files")
    returns: dict[str, Return] = {}
    seen: dict[str, tuple[Path, Return]] = {}
    for file in files:
        sent = Return.read(file)
        _check(sent, key, file)
        name = " ".join(sent.rater.split()) or sent.sitting
        marks = f"sitting {sent.sitting}", f"rater {name.casefold()}"
        if earlier := next((seen[mark] for mark in marks if mark in seen), None):
            if earlier[1] != sent:
                raise MaskGCTError(
                    f"{earlier[0]} and {file} are both from {quoted(name)}: keep one"
                )
            warn(f"{file} repeats {earlier[0]}, and counts once")
        seen |= dict.fromkeys(marks, (file, sent))
        returns[name] = sent
    return returns


def tally(key: Key, returns: Mapping[str, Return]) -> Outcome:
    checks = {name: trial for name, trial in key.trials.items() if trial.system is None}
    excluded = {}
    for rater, sent in returns.items():
        if failed := sum(_score(t, sent.answers[n]) < _TO_PASS[t.kind] for n, t in checks.items()):
            excluded[rater] = f"failed {failed} of {len(checks)} attention checks"
    raters = sorted(returns.keys() - excluded.keys())
    if not raters:
        raise MaskGCTError(f"none of the {len(returns)} raters passed the attention checks")
    columns = defaultdict[tuple[str, str], list[list[float]]](list)
    for name, trial in key.trials.items():
        if trial.system is not None:
            scores = [_score(trial, returns[rater].answers[name]) for rater in raters]
            columns[trial.kind, trial.system].append(scores)
    grids: dict[tuple[str, str], NDArray] = {at: np.array(rows) for at, rows in columns.items()}

    def estimates(kind: str) -> dict[str, Estimate]:
        return {system: crossed_mean(grid) for (k, system), grid in grids.items() if k == kind}

    return Outcome(
        format_version=1,
        anchor=key.anchor,
        raters=raters,
        excluded=excluded,
        items=len({trial.item for trial in key.trials.values()}),
        left_out=len(key.left_out),
        cmos=estimates("cmos"),
        smos=estimates("smos"),
    )


def as_table(outcome: Outcome) -> Table:
    rows = [
        [
            system,
            "0 (anchor)" if system == outcome.anchor else shown(outcome.cmos.get(system), 2, "+"),
            shown(outcome.smos.get(system), 2),
        ]
        for system in dict.fromkeys([outcome.anchor, *outcome.cmos, *outcome.smos])
    ]
    remarks = [
        f"Raters: {len(outcome.raters)}. Items: {outcome.items}.",
        "The 95% intervals resample both.",
        *["So few raters make them too narrow."] * (len(outcome.raters) < _FEW_RATERS),
        *[f"Items left out, as a system lacks them: {outcome.left_out}."] * bool(outcome.left_out),
        *(f"Excluded: {rater}, who {reason}." for rater, reason in outcome.excluded.items()),
    ]
    return Table("Listening test", ["System", "CMOS", "SMOS"], rows, " ".join(remarks))


def _check(sent: Return, key: Key, file: Path) -> None:
    if sent.test != key.test:
        raise MaskGCTError(f"{file} is from another test")
    if sent.answers.keys() != key.trials.keys():
        done = len(sent.answers.keys() & key.trials.keys())
        raise MaskGCTError(f"{file} answers {done} of the test's {len(key.trials)} trials")
    for name, answer in sent.answers.items():
        trial = key.trials[name]
        if answer.score not in SCALES[trial.kind] or answer.first not in (
            trial.reference,
            trial.rated,
        ):
            raise MaskGCTError(f"{file}: the answer to {name} is not one that the page offers")


def _score(trial: Trial, answer: Answer) -> float:
    """For CMOS, how much more natural the rated clip is, on whichever side it was."""
    return -answer.score if trial.kind == "cmos" and answer.first == trial.rated else answer.score
