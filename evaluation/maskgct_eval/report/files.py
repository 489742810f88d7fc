"""The three files of a comparison."""

from pathlib import Path

from maskgct_eval.report.comparison import Comparison
from maskgct_eval.report.page import WORST_ITEMS, render_page
from maskgct_eval.report.text import latex, markdown
from maskgct_plugin.files import write_text


def write_report(comparison: Comparison, folder: Path, worst: int = WORST_ITEMS) -> str:
    """Returns what to tell the user."""
    tables = markdown(comparison)
    write_text(folder / "report.html", render_page(comparison, worst))
    write_text(folder / "results.tex", latex(comparison))
    write_text(folder / "RESULTS.md", tables)
    return f"{tables}\nWrote RESULTS.md, results.tex and report.html to {folder}"
