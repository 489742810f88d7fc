"""One table across test sets, as a paper has it: systems in rows, and the sets side by side."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from maskgct_eval.columns import RTF, Column
from maskgct_eval.intervals import Estimate
from maskgct_eval.report.comparison import ABSENT, REAL, Comparison, systems_table
from maskgct_eval.report.grouping import by_list
from maskgct_eval.report.markup import Bold, Table, as_latex
from maskgct_eval.results import Results
from maskgct_plugin.errors import MaskGCTError, quoted
from maskgct_plugin.files import write_text

FILES = "table.tex", "table.md"
_MOST_IN_ONE_COLUMN = 4  # of figures, in a table that fits one column of a two-column page


@dataclass(frozen=True)
class _Figures:
    """One column of the table."""

    group: int | None  # which list it is of; RTF is of all
    column: Column
    by_system: Mapping[str, Estimate | None]
    is_contest: bool = True


class PaperTable:
    """It shows as a table in a notebook, and prints as Markdown.

    Args:
        results: Of any lists. A system's results with different seeds are pooled.
        columns: Metrics' names. "wer" also stands for CER, and "sim" for the speaker model's
            cosine. By default each metric's main figure, and RTF.
        intervals: Show each figure's 95% interval below it.
        titles: A heading for each list, in place of its name.
        caption: In place of the one that is written from the results.
        label: For LaTeX's references.
    """

    def __init__(
        self,
        results: Sequence[Results],
        columns: Sequence[str] | None = None,
        intervals: bool = False,
        titles: Sequence[str] | None = None,
        caption: str | None = None,
        label: str = "tab:results",
    ) -> None:
        check_label(label)
        if not results:
            raise MaskGCTError("there are no results to put in a table")
        self._lists, self._intervals, self._label = by_list(results), intervals, label
        self._titles = list(titles or _titles(self._lists))
        if len(self._titles) != len(self._lists):
            raise MaskGCTError(f"there are {len(self._titles)} titles for {len(self._lists)} lists")
        self._runs = {
            name: [r for c in self._lists for r in c.results if r.system.name == name]
            for name in dict.fromkeys(r.system.name for r in results)
        }
        # Real speech and a codec's round trip are references, and do not compete.
        codecs = [name for name, runs in self._runs.items() if runs[0].system.kind == "codec"]
        self._references = [*[REAL] * any(c.real for c in self._lists), *codecs]
        self._rivals = [name for name in self._runs if name not in codecs]
        self._figures = self._choose(columns.split(",") if isinstance(columns, str) else columns)
        self.caption = caption or self._caption()

    def __repr__(self) -> str:
        return "\n".join(table.markdown() for table in self._tables())

    def _repr_html_(self) -> str:
        return "".join(table.html() for table in self._tables())

    def save(self, folder: str | Path) -> None:
        """Write `table.tex` and `table.md`."""
        for name, text in zip(FILES, (self.latex(), str(self)), strict=True):
            write_text(Path(folder) / name, text)

    def latex(self) -> str:
        """It needs the packages booktabs and adjustbox. Comments above it say what each row is."""

        def line(cells: Sequence[str]) -> str:
            return " & ".join(cells) + r" \\"

        spans, rules, start = [""], [], 2
        for group, count in Counter(figures.group for figures in self._figures).items():
            title = "" if group is None else as_latex(self._titles[group])
            spans.append(rf"\multicolumn{{{count}}}{{c}}{{{title}}}")
            rules += [rf"\cmidrule(lr){{{start}-{start + count - 1}}}"] * bool(title)
            start += count
        body = []
        for names in filter(None, (self._references, self._rivals)):
            body.append(r"\midrule")
            for name in names:
                body.append(
                    line(
                        [
                            as_latex(self._marked(name)),
                            *(as_latex(self._value(f, name)) for f in self._figures),
                        ]
                    )
                )
                if self._intervals:
                    ranges = (as_latex(_range(f, name)) for f in self._figures)
                    body[-1] += "[-0.6ex]"
                    body.append(line(["", *(rf"{{\scriptsize {text}}}" for text in ranges)]))
        systems, notes = self._systems(), as_latex(" ".join(self._notes()))
        float_ = "table*" if len(self._figures) + self._intervals > _MOST_IN_ONE_COLUMN else "table"
        comments = (zip(systems.header[1:], row[1:], strict=True) for row in systems.rows)
        return "\n".join(
            [
                r"% \usepackage{booktabs,adjustbox}",
                *(
                    " ".join(f"% {row[0]}. {' '.join(f'{k}: {v}.' for k, v in facts)}".split())
                    for row, facts in zip(systems.rows, comments, strict=True)
                ),
                rf"\begin{{{float_}}}[t]",
                r"\centering",
                rf"\caption{{{as_latex(self.caption)}}}",
                rf"\label{{{self._label}}}",
                r"\smallskip\small\setlength{\tabcolsep}{4pt}",
                r"\begin{adjustbox}{max width=\linewidth}",
                rf"\begin{{tabular}}{{l{'c' * len(self._figures)}}}",
                r"\toprule",
                *[line(spans), " ".join(rules)] * bool(rules),
                line(["System", *(as_latex(_heading(f.column)) for f in self._figures)]),
                *body,
                r"\bottomrule",
                r"\end{tabular}",
                r"\end{adjustbox}",
                *[rf"\par\smallskip{{\footnotesize {notes}\par}}"] * bool(notes),
                rf"\end{{{float_}}}",
                "",
            ]
        )

    def _choose(self, names: Sequence[str] | None) -> list[_Figures]:
        chosen, unknown = [], {name.strip().lower(): name for name in names or ()}
        wanted = list(unknown)
        for group, comparison in enumerate(self._lists):
            known = {
                n: c
                for n, c in comparison.columns.items()
                if any(n in r.metrics for r in comparison.results)
            }
            main = [c for c in known.values() if c.is_main]
            main.sort(key=lambda column: column.name != comparison.first.speaker_metric)
            known |= {"wer": comparison.error_rate}
            if comparison.first.speaker_metric in known:
                known["sim"] = known[str(comparison.first.speaker_metric)]
            unknown = {key: name for key, name in unknown.items() if key not in known}
            for column in (
                dict.fromkeys(known[name] for name in wanted if name in known) if names else main
            ):
                if column.name != RTF.name:
                    found = {e.name: e.scores.metrics.get(column.name) for e in comparison.entries}
                    chosen.append(_Figures(group, column, found))
        if unknown:
            measured = dict.fromkeys(
                n for runs in self._runs.values() for r in runs for n in r.metrics
            )
            raise MaskGCTError(
                f"no result has {quoted(min(unknown.values()))}; choose from {', '.join(measured)}"
            )
        speeds = {
            n: RTF.estimate([row for r in runs for row in r.items])
            for n, runs in self._runs.items()
        }
        if any(speeds.values()) and (not names or RTF.name in wanted):
            chosen.append(_Figures(None, RTF, speeds, len(self._timed_on(self._rivals)) == 1))
        return chosen

    def _value(self, figures: _Figures, name: str) -> str:
        if not (estimate := figures.by_system.get(name)):
            return ABSENT
        column = figures.column
        rivals = [
            round(e.value, column.digits) for n in self._rivals if (e := figures.by_system.get(n))
        ]
        best = (min if column.lower_is_better else max)(rivals, default=None)
        is_contest = figures.is_contest and name in self._rivals and len(rivals) > 1
        text = _number(estimate.value, column)
        return Bold(text) if is_contest and round(estimate.value, column.digits) == best else text

    def _marked(self, name: str) -> str:
        runs = self._runs.get(name, [])
        has_true_lengths = name in self._rivals and runs[0].system.lengths == "true"
        return name + "†" * any(r.scored < r.expected for r in runs) + "‡" * has_true_lengths

    def _timed_on(self, names: Sequence[str]) -> dict[str, list[str]]:
        places: dict[str, dict[str, None]] = {}
        for name in names:
            for run in (run for run in self._runs[name] if RTF.name in run.metrics):
                places.setdefault(run.system.hardware or "unknown hardware", {})[name] = None
        return {place: list(own) for place, own in places.items()}

    def _notes(self) -> list[str]:
        lacks = [
            f"{sum(r.expected - r.scored for r in runs)} of {sum(r.expected for r in runs)} "
            f"for {name}"
            for name, runs in self._runs.items()
            if any(r.scored < r.expected for r in runs)
        ]
        notes = [f"†Missing outputs count as all words wrong: {_listed(lacks)}."] if lacks else []
        if any(self._runs[name][0].system.lengths == "true" for name in self._rivals):
            notes.append("‡At the real recordings' lengths.")
        if any(figures.group is None for figures in self._figures):
            places = self._timed_on(list(self._runs))
            named = (p + f" ({', '.join(n)})" * (len(places) > 1) for p, n in places.items())
            notes.append(f"RTF on {'; '.join(named)}.")
        return notes

    def _caption(self) -> str:
        sizes = [
            f"{t} ({_counted(c.first.test_set.items, 'item')})"
            for t, c in zip(self._titles, self._lists, strict=True)
        ]
        seeds = {len(r.system.seeds) for name in self._rivals for r in self._runs[name]}
        over = f", over {_counted(min(seeds), 'seed')}" if len(seeds) == 1 and seeds != {0} else ""
        recognisers = dict.fromkeys(
            f"{c.error_rate.name.upper()} is by {Path(c.first.models['recogniser'].name).name}"
            for c in self._lists
        )
        reading = ["the best system is in bold"] * (len(self._rivals) > 1)
        reading += ["brackets hold 95% intervals"] * self._intervals
        method = "; ".join(filter(None, (_listed(list(recognisers)), _listed(reading))))
        return f"Zero-shot TTS on {_listed(sizes)}{over}. {method}."

    def _systems(self) -> Table:
        systems = [
            runs[0].system.model_copy(
                update={"seeds": sorted({s for r in runs for s in r.system.seeds})}
            )
            for runs in self._runs.values()
        ]
        return systems_table(systems, any(figures.group is None for figures in self._figures))

    def _tables(self) -> list[Table]:
        def cell(figures: _Figures, name: str) -> str:
            value = self._value(figures, name)
            return type(value)(f"{value} {_range(figures, name)}") if self._intervals else value

        header = [
            _heading(f.column)
            if f.group is None
            else f"{self._titles[f.group]}: {_heading(f.column)}"
            for f in self._figures
        ]
        rows = [
            [self._marked(n), *(cell(f, n) for f in self._figures)]
            for n in (*self._references, *self._rivals)
        ]
        caption = " ".join([self.caption, *self._notes()])
        return [Table("Results", ["System", *header], rows, caption), self._systems()]


def check_label(label: str) -> None:
    if not re.fullmatch(r"[\w:.-]+", label, re.ASCII):
        raise MaskGCTError(f"the label {quoted(label)} may have only letters, digits and _:.-")


def _titles(lists: Sequence[Comparison]) -> list[str]:
    """A list that is there under two protocols has the protocol in its title."""
    names = [c.first.test_set.name.removesuffix("/meta.lst") for c in lists]
    return [
        name + f", {c.first.protocol.name}" * (names.count(name) > 1)
        for name, c in zip(names, lists, strict=True)
    ]


def _heading(column: Column) -> str:
    return column.title + ("↓" if column.lower_is_better else "↑")


def _number(value: float, column: Column) -> str:
    return f"{value:z.{column.digits}f}".replace("-", "−")


def _range(figures: _Figures, name: str) -> str:
    found = figures.by_system.get(name)
    return (
        f"[{_number(found.low, figures.column)}, {_number(found.high, figures.column)}]"
        if found
        else ""
    )


def _counted(count: int, thing: str) -> str:
    return f"{count:,} {thing}{'s' * (count != 1)}"


def _listed(parts: Sequence[str]) -> str:
    return " and ".join(filter(None, (", ".join(parts[:-1]), *parts[-1:])))
