"""Tables as Markdown, as LaTeX, and for the terminal. A cell is always text, never markup."""

import re
from collections.abc import Sequence
from pathlib import Path

from maskgct_eval.report.comparison import Comparison, Table
from maskgct_eval.results import Results

_MOST_MISSING_SHOWN = 10
_LATEX = {
    **{mark: "\\" + mark for mark in "&%$#_{}"},
    # Braced, so that none of these is read as an argument of the line break before it.
    **{mark: "{" + mark + "}" for mark in "[]*"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "−": "$-$",
    "–": "--",
}


def markdown(comparison: Comparison) -> str:
    method = "".join(f"- {_as_markdown(line)}\n" for line in comparison.method)
    return "\n".join(
        ["# Results\n", *map(markdown_table, comparison.tables), "## Method\n", method]
    )


def markdown_table(table: Table) -> str:
    def line(cells: Sequence[str]) -> str:
        return "| " + " | ".join(map(_as_markdown, cells)) + " |\n"

    rule = "|" + "---|" * len(table.header) + "\n"
    body = line(table.header) + rule + "".join(map(line, table.rows))
    caption = f"\n{_as_markdown(table.caption)}\n" if table.caption else ""
    return f"## {_as_markdown(table.title)}\n\n{body}{caption}"


def latex(comparison: Comparison) -> str:
    """Needs the packages booktabs and adjustbox. The method goes into the first caption."""

    def line(cells: Sequence[str]) -> str:
        return " & ".join(map(_as_latex, cells)) + r" \\"

    lines = [r"% \usepackage{booktabs,adjustbox}"]
    for index, table in enumerate(comparison.tables):
        caption = " ".join([f"{table.title}.", table.caption, *comparison.method * (index == 0)])
        lines += [
            r"\begin{table*}",
            r"\centering",
            rf"\caption{{{_as_latex(caption)}}}",
            r"\begin{adjustbox}{max width=\linewidth}",
            rf"\begin{{tabular}}{{l{'c' * (len(table.header) - 1)}}}",
            r"\toprule",
            line(table.header),
            r"\midrule",
            *map(line, table.rows),
            r"\bottomrule",
            r"\end{tabular}",
            r"\end{adjustbox}",
            r"\end{table*}",
            "",
        ]
    return "\n".join(lines)


def summary(results: Results) -> str:
    comparison = Comparison([results], [Path()])
    scores = comparison.tables[0]
    columns = list(zip(scores.header, *scores.rows, strict=True))
    widths = [max(map(len, row)) for row in (scores.header, *scores.rows)]
    lines = ["   ".join(map(str.ljust, column, widths)).rstrip() for column in columns]
    lines += ["", *comparison.method]
    if missing := results.missing:
        more = ", and more: see items.csv" * (len(missing) > _MOST_MISSING_SHOWN)
        lines.append(f"Missing: {', '.join(missing[:_MOST_MISSING_SHOWN])}{more}")
    return "\n".join(lines)


def _as_markdown(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>|&~$!#]", r"\\\g<0>", " ".join(text.split()))


def _as_latex(text: str) -> str:
    return "".join(_LATEX.get(character, character) for character in " ".join(text.split()))
