"""One system's scores, for the terminal."""

from maskgct_eval.report.comparison import Comparison
from maskgct_eval.results import Results

_MOST_MISSING_SHOWN = 10


def summary(results: Results) -> str:
    comparison = Comparison([results])
    scores = comparison.scores_table([*comparison.metrics, *comparison.error_kinds])
    columns = list(zip(scores.header, *scores.rows, strict=True))
    widths = [max(map(len, row)) for row in (scores.header, *scores.rows)]
    lines = ["   ".join(map(str.ljust, column, widths)).rstrip() for column in columns]
    lines += ["", *comparison.method]
    if missing := results.missing:
        more = ", and more: see items.csv" * (len(missing) > _MOST_MISSING_SHOWN)
        lines.append(f"Missing: {', '.join(missing[:_MOST_MISSING_SHOWN])}{more}")
    return "\n".join(lines)
