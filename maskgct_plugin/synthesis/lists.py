"""Lists of things to say: SeedTTS's `meta.lst`, or a table with a header."""

import os
import re
from dataclasses import dataclass
from pathlib import Path

from maskgct_plugin.errors import MaskGCTError, quoted
from maskgct_plugin.text.sheets import Row, read_sheet

_COLUMNS = {
    "id": ("id", "name", "utt", "uttid"),
    "text": ("text", "targettext"),
    "prompt": ("prompt", "promptwav", "promptaudio"),
    "prompt_text": ("prompttext",),
    "duration": ("duration",),
    "language": ("language",),
    "prompt_language": ("promptlanguage",),
    "reference": ("reference",),
}
_NAMES = {title: column for column, titles in _COLUMNS.items() for title in titles}
_SEEDTTS = ("id", "prompt_text", "prompt", "text", "reference")
_FILE_NAME = re.compile(r'(?!\.)[^/\\:*?"<>|\x00-\x1f]+')
_AUDIO_NAME = re.compile(r"\S*\.(wav|flac|mp3|ogg|opus|m4a)", re.IGNORECASE)
_MAX_ID_BYTES = 200


@dataclass(frozen=True)
class Item:
    id: str  # and so its output's name
    text: str
    prompt: Path | None
    prompt_text: str | None
    duration: float | None
    language: str | None
    prompt_language: str | None
    reference: Path | None  # the real recording of the text


def read_list(path: Path) -> list[Item]:
    """Relative paths start at the list's folder. With no id column, rows are numbered."""
    rows = read_sheet(path, _NAMES, _SEEDTTS, least_bare=4)
    has_ids = any("id" in row.cells for row in rows)
    items, places = [], dict[str, str]()
    for number, row in enumerate(rows, 1):
        item = _item(row, row.cells.get("id", "") if has_ids else f"{number:04}", path.parent)
        # Many file systems ignore case.
        if (first := places.setdefault(item.id.casefold(), row.place)) != row.place:
            raise MaskGCTError(f"{row.place}: the id {item.id} is also at {first}")
        items.append(item)
    return items


def _item(row: Row, key: str, folder: Path) -> Item:
    cells, key = row.cells, re.sub(r"(?i)\.wav$", "", key)
    if not _FILE_NAME.fullmatch(key) or len(key.encode()) > _MAX_ID_BYTES:
        raise MaskGCTError(f"{row.place}: the id {quoted(key)} cannot be a file's name")
    for column in ("text", "prompt_text"):
        if _AUDIO_NAME.fullmatch(cells.get(column, "")):
            raise MaskGCTError(f"{row.place}: its {column} is a file's name; are columns swapped?")
    if ("prompt" in cells) != ("prompt_text" in cells):
        raise MaskGCTError(f"{row.place}: a prompt and its prompt_text go together")
    try:
        seconds = cells.get("duration", "").lower().removesuffix("s").replace(",", ".")
        duration = float(seconds) if "duration" in cells else None
    except ValueError as error:
        raise MaskGCTError(
            f"{row.place}: the duration {quoted(cells['duration'])} is not a number of seconds"
        ) from error
    prompt, reference = (
        resolve(cells[name], folder) if name in cells else None for name in ("prompt", "reference")
    )
    return Item(
        key,
        cells.get("text", ""),
        prompt,
        cells.get("prompt_text"),
        duration,
        cells.get("language"),
        cells.get("prompt_language"),
        reference,
    )


def resolve(cell: str, folder: Path) -> Path:
    """A path as it may be typed on any system."""
    return folder / os.path.expanduser(cell.replace("\\", "/").replace("\0", ""))
