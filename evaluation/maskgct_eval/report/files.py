"""The three files of a comparison."""

from collections.abc import Iterable
from pathlib import Path

from maskgct_eval import versa
from maskgct_eval.report import paper
from maskgct_eval.report.comparison import Comparison
from maskgct_eval.report.page import WORST_ITEMS, render_page
from maskgct_eval.results import RESULTS_FILE
from maskgct_plugin.files import check_apart, write_text

FILES = "RESULTS.md", "results.tex", "report.html"


def write_report(comparison: Comparison, folder: Path, worst: int = WORST_ITEMS) -> None:
    texts = (
        str(comparison),
        paper.PaperTable(comparison.results).latex(),
        render_page(comparison, worst),
    )
    for name, text in zip(FILES, texts, strict=True):
        write_text(folder / name, text)


def announce(comparison: Comparison, folder: Path) -> str:
    return f"{comparison}\nWrote {', '.join(FILES)} to {folder}"


def check_inputs_are_kept(folders: Iterable[Path], inputs: Iterable[Path]) -> None:
    """Refuse folders in which a table or a report would replace a list or another input."""
    names = ["items.csv", "real_items.csv", RESULTS_FILE, *FILES, *paper.FILES]
    names += (f"{versa.FOLDER}/{name}" for name in versa.FILES)
    files = [file for path in inputs for file in (path, path / "text")]
    check_apart(
        (folder / name for folder in folders for name in names),
        [(f"the input {f}", f) for f in files],
    )
