"""Results that can fairly be compared, and the tables that compare them."""

import functools
import itertools
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from maskgct_eval.columns import ERROR_KINDS, OVER_50, RTF, Column
from maskgct_eval.intervals import Estimate
from maskgct_eval.outputs import NotRunError, Provenance
from maskgct_eval.report.freshness import load_current
from maskgct_eval.report.markup import Table, as_markdown
from maskgct_eval.report.published import quotes_for
from maskgct_eval.results import Results, ScoredItems
from maskgct_plugin.errors import MaskGCTError, quoted

REAL = "Real recordings"
ABSENT = "–"
_NOT_SHOWN = "python", "checkout", "device", "lengths", "revision"  # other columns tell these


@dataclass(frozen=True)
class Entry:
    name: str
    scores: ScoredItems
    folder: Path  # where its rows' paths start


class Comparison:
    """Systems on one list. It shows as tables in a notebook, and prints as Markdown.

    Attributes:
        results: Each system's, in order.
        not_run: The systems that have no score, each with its `name` and `cause`.
    """

    def __init__(
        self,
        results: Sequence[Results],
        baseline: str | None = None,
        not_run: Sequence[NotRunError] = (),
    ) -> None:
        self.results, self.first, self.not_run = results, results[0], not_run
        self.systems = [Entry(r.system.name, r, r.folder) for r in results]
        self.real = [Entry(REAL, self.first.real, self.first.folder)] if self.first.real else []
        self.entries = [*self.real, *self.systems]
        names = [entry.name for entry in self.entries]
        if twice := [name for name in names if names.count(name) > 1]:
            raise MaskGCTError(f"two systems are named {quoted(twice[0])}; see score's --name")
        if baseline is not None and baseline not in names:
            raise MaskGCTError(f"the baseline {quoted(baseline)} is not among {', '.join(names)}")
        self.baseline = self.entries[names.index(baseline or self.systems[0].name)]
        for one, other in itertools.combinations(results, 2):
            _check_comparable(one, other)
        self.columns = {c.name: c for r in results for c in r.definitions}
        self.error_rate = self.columns[self.first.protocol.metric]
        same = f"{self.error_rate.name}_{self.first.protocol.average}"
        measured = [
            c for n, c in self.columns.items() if n != same and any(n in r.metrics for r in results)
        ]
        self.error_kinds = [c for c in measured if c.name in (*ERROR_KINDS, OVER_50)]
        self.metrics = [column for column in measured if column not in self.error_kinds]

    def __getitem__(self, name: str) -> Results:
        return {results.system.name: results for results in self.results}[name]

    def __repr__(self) -> str:
        method = "".join(f"- {as_markdown(line)}\n" for line in self.method)
        return "\n".join(
            ["# Results\n", *(t.markdown() for t in self.tables), "## Method\n", method]
        )

    def _repr_html_(self) -> str:
        return "".join(
            t.html() for t in (*self.tables, Table("Method", [], [[line] for line in self.method]))
        )

    @classmethod
    def read(cls, given: Sequence[Path | Results], baseline: str | None = None) -> "Comparison":
        """Stored results of audio that has changed since are refused."""
        results, not_run = [], []
        for one in given:
            try:
                results.append(one if isinstance(one, Results) else load_current(one))
            except NotRunError as error:
                not_run.append(error)
        if lost := [error for error in not_run if error.name == baseline or not results]:
            raise lost[0]
        return cls(results, baseline, not_run)

    @functools.cached_property
    def tables(self) -> list[Table]:
        tables = (
            self.scores_table(self.metrics),
            self._not_run(),
            self._differences(),
            self._kinds_of_error(),
            self._quoted(),
            self._systems(),
        )
        return [table for table in tables if table.rows]

    @property
    def method(self) -> list[str]:
        listed, protocol = self.first.test_set, self.first.protocol
        titles = {"sim_o": "SIM-O", "recogniser": "ASR model", "speaker": "Speaker model"}
        titles |= {name: column.title for name, column in self.columns.items()}
        lines = [
            f"List: {listed.name}; {listed.items} items, {listed.speakers} speakers, "
            f"language {listed.language}.",
            f"Protocol {protocol.name}: {protocol.normalisation}.",
            *(f"It departs from the protocol: {reason}." for reason in protocol.departures),
            *(
                f"{titles.get(role, role)}: {model.name}, revision {short(model.revision)}."
                for role, model in {k: m for r in self.results for k, m in r.models.items()}.items()
            ),
            f"Intervals: {self.first.interval}.",
        ]
        if reason := quotes_for(self.first)[1]:
            lines.append(f"No published figures are quoted: {reason}.")
        remarks = [
            [
                *r.notes,
                *(f"{titles.get(k, k)} was not measured: {why}" for k, why in r.not_run.items()),
            ]
            for r in self.results
        ]
        for remark in dict.fromkeys(text for own in remarks for text in own):
            whose = [e.name for e, own in zip(self.systems, remarks, strict=True) if remark in own]
            line = f"{', '.join(whose)}: {remark}" if 0 < len(whose) < len(remarks) else remark
            lines.append(f"{line}." if line != remark else f"{line[0].upper()}{line[1:]}.")
        return lines

    def _title(self, metric: Column) -> str:
        is_headline = metric is self.error_rate
        return f"{metric.title}, {self.first.protocol.average}" if is_headline else metric.title

    def scores_table(self, columns: Sequence[Column]) -> Table:
        rows = [
            [
                entry.name,
                f"{entry.scores.scored}/{entry.scores.expected}",
                *(shown(entry.scores.metrics.get(m.name), m.digits) for m in columns),
            ]
            for entry in self.entries
        ]
        caption = "The mean is of the items' rates; pooled is all errors over all words."
        return Table("Scores", ["System", "Scored", *map(self._title, columns)], rows, caption)

    def _kinds_of_error(self) -> Table:
        table = self.scores_table(self.error_kinds)
        caption = "Deletions are mostly skipped words, and insertions repeated or babbled ones."
        return Table(
            "Kinds of error", table.header, table.rows if self.error_kinds else [], caption
        )

    def _not_run(self) -> Table:
        rows = [[error.name, error.cause] for error in self.not_run]
        return Table("Not run", ["System", "Cause"], rows, "These systems have no score.")

    def _differences(self) -> Table:
        rows = []
        for entry in self.entries:
            if entry is not self.baseline:
                gaps = [
                    m.estimate(entry.scores.items, self.baseline.scores.items) for m in self.metrics
                ]
                rows.append([entry.name, *map(_shown_difference, gaps, self.metrics)])
        return Table(
            f"Paired differences from {self.baseline.name}",
            ["System", *map(self._title, self.metrics)],
            rows,
            "On the same items. A star marks an interval that excludes 0; "
            "there is no correction for the number of comparisons.",
        )

    def _quoted(self) -> Table:
        has_sim = self.first.speaker_metric == "sim_o"
        rows = [
            [f"{q.system} (quoted)", q.error_rate, *[q.sim_o or ABSENT] * has_sim, q.source]
            for q in quotes_for(self.first)[0]
        ]
        header = ["System", self._title(self.error_rate), *["SIM-O"] * has_sim, "Source"]
        caption = "Quoted from others, for this list and protocol. They were not measured here."
        return Table("Published figures", header, rows, caption)

    def _systems(self) -> Table:
        return systems_table([results.system for results in self.results], RTF in self.metrics)


def systems_table(systems: Sequence[Provenance], is_timed: bool) -> Table:
    rows = [
        [
            system.name,
            system.lengths,
            ", ".join(map(str, system.seeds)) or "not stated",
            short(system.revision or ABSENT),
            system.hardware or ABSENT,
            "; ".join(_flattened(system.resolved or system.settings)) or ABSENT,
        ]
        for system in systems
    ]
    caption = (
        "RTF counts the prompt's encoding. Unless it says in batches, it is of one item at a "
        "time, after a warm-up."
    )
    header = ["System", "Lengths", "Seeds", "Revision", "Timed on", "Settings"]
    return Table("Systems", header, rows, caption * is_timed)


def _flattened(settings: Mapping[str, Any], prefix: str = "") -> Iterator[str]:
    """As `a.b=1`. A list of mappings, such as S2A's levels, gives a list for each key."""
    for key, value in settings.items():
        if value and isinstance(value, list) and all(isinstance(one, dict) for one in value):
            by_key = {k: [one.get(k) for one in value] for each in value for k in each}
            value = {
                k: own[0] if own.count(own[0]) == len(own) else own for k, own in by_key.items()
            }
        if isinstance(value, dict):
            yield from _flattened(value, f"{prefix}{key}.")
        elif value not in (None, "", []) and prefix + key not in _NOT_SHOWN:
            words = value if isinstance(value, list) else [value]
            # A report is passed on, and should not tell where its author's files lie.
            yield f"{prefix}{key}=" + " ".join(re.sub(r"^/.*/", "…/", str(word)) for word in words)


def shown(estimate: Estimate | None, digits: int, sign: str = "") -> str:
    if estimate is None:
        return ABSENT
    value, low, high = (
        f"{number:{sign}.{digits}f}".replace("-", "−")
        for number in (estimate.value, estimate.low, estimate.high)
    )
    return f"{value} ({low} to {high})"


def _shown_difference(gap: Estimate | None, metric: Column) -> str:
    is_clear = gap is not None and (gap.low > 0 or gap.high < 0)
    return shown(gap, metric.digits, "+") + " *" * is_clear


def short(revision: str) -> str:
    """Of a digest, enough to know it by."""
    return re.sub(r"\b([0-9a-f]{12})[0-9a-f]{28,}\b", r"\1", revision)


def _check_comparable(first: Results, other: Results) -> None:
    aspects = [
        ("lists", first.test_set.fingerprint, other.test_set.fingerprint),
        ("protocols", first.protocol.name, other.protocol.name),
        ("departures from the protocol", first.protocol.departures, other.protocol.departures),
        ("speaker models", first.speaker_metric, other.speaker_metric),
        ("speakers", *({row.id: row.speaker for row in r.items} for r in (first, other))),
    ]
    for role in sorted(first.models.keys() & other.models.keys()):
        aspects.append((f"{role} models", first.models[role].revision, other.models[role].revision))
    for what, one, another in aspects:
        if one != another:
            raise MaskGCTError(
                f"{first.system.name} and {other.system.name} were scored with different {what}: "
                "score both alike"
            )
