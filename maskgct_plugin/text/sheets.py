"""Tables as people and spreadsheets save them: any common separator, a title above the header."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from maskgct_plugin.errors import MaskGCTError, quoted, warn
from maskgct_plugin.files import write_text
from maskgct_plugin.text.files import read_lines

MAX_MEGABYTES = 256  # about a million rows
_SEPARATORS = "\t|,;"
_TITLE_LINES = 20
_QUOTED = re.compile(r'"((?:[^"]|"")*)"')


@dataclass(frozen=True)
class Row:
    place: str  # the file and line, for messages
    cells: dict[str, str]  # the empty ones left out


def read_sheet(
    path: Path,
    names: Mapping[str, str],
    bare: Sequence[str],
    least_bare: int,
    language: str | None = None,
) -> list[Row]:
    """`names` maps each header that is understood to its column, of which `text` must be there.

    With no header, lines hold at least `least_bare` of the columns `bare`, parted by `|`.
    """
    lines = read_lines(path, MAX_MEGABYTES, language)
    header = find_header(lines, names)
    start, separator, titles = header or (0, "|", list(bare))
    columns = [names.get(_folded(title)) for title in titles] if header else list(bare)
    if twice := [name for name in columns if name and columns.count(name) > 1]:
        raise MaskGCTError(f"{path}, line {start}: two columns both mean {twice[0]}")
    if unused := [title for title, name in zip(titles, columns, strict=True) if title and not name]:
        warn(
            f"{path}: the column {quoted(unused[0])} is not used; known: {', '.join(_known(names))}"
        )

    rows = []
    for number, cells in _split(path, lines, start, separator):
        place = f"{path}, line {number}"
        if not any(cells) or cells == titles:  # a header comes again where files were joined
            continue
        if not header and not least_bare <= len(cells) <= len(bare) + cells[len(bare) :].count(""):
            raise MaskGCTError(
                f"{place}: expected {'|'.join(bare[:least_bare])}, or a header line that names "
                f"the columns ({', '.join(_known(names))})"
            )
        if any(cells[len(columns) :]) or any(
            c for c, t in zip(cells, titles, strict=False) if not t
        ):
            raise MaskGCTError(
                f"{place}: a field has no column in the header; "
                f"quote a text that holds {separator!r}"
            )
        pairs = zip(columns, cells, strict=False)
        rows.append(Row(place, {name: cell for name, cell in pairs if name and cell}))
    if not rows:
        raise MaskGCTError(f"{path} has no rows")
    return rows


def write_sheet(path: Path, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """As CSV. A text that a spreadsheet would run as a formula gets an apostrophe before it."""
    table = io.StringIO()
    csv.writer(table, quoting=csv.QUOTE_NONNUMERIC).writerows(
        [f"'{c}" if isinstance(c, str) and c.lstrip().startswith(tuple("=+-@")) else c for c in row]
        for row in (header, *rows)
    )
    write_text(path, table.getvalue())


def find_header(
    lines: Sequence[str], names: Mapping[str, str]
) -> tuple[int, str, list[str]] | None:
    """The number of its line, the separator and the titles. The fullest candidate wins."""
    best, found = 0, None
    for number, line in enumerate(lines[:_TITLE_LINES], 1):
        for separator in _SEPARATORS:
            titles = [_unquoted(title) for title in line.split(separator)]
            known = [names[title] for title in map(_folded, titles) if title in names]
            if (
                "text" in known
                and len(known) > best
                and (len(known) > 1 or number == 1 or len(titles) == 1)
            ):
                best, found = len(known), (number, separator, titles)
    return found


def _split(
    path: Path, lines: Sequence[str], start: int, separator: str
) -> Iterator[tuple[int, list[str]]]:
    if separator in "\t|":  # such files hold quote marks that do not pair up
        for number, line in enumerate(lines[start:], start + 1):
            yield number, [_unquoted(cell) for cell in line.split(separator)]
        return
    reader = csv.reader(
        (line.rstrip() + "\n" for line in lines[start:]),
        delimiter=separator,
        skipinitialspace=True,
        strict=True,
    )
    number = start + 1
    try:
        for cells in reader:
            yield number, [" ".join(cell.split("\n")).strip() for cell in cells]
            number = start + reader.line_num + 1
    except csv.Error as error:
        raise MaskGCTError(f"{path}, line {number}: its quote marks are wrong ({error})") from error


def _unquoted(cell: str) -> str:
    match = _QUOTED.fullmatch(cell.strip())
    return (match[1].replace('""', '"') if match else cell).strip()


def _folded(title: str) -> str:
    return re.sub(r"[\s_-]+", "", title.casefold())


def _known(names: Mapping[str, str]) -> list[str]:
    return list(dict.fromkeys(names.values()))
