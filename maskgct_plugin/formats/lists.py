"""Lists of texts to synthesise: SeedTTS's `meta.lst`, or a table with a header."""

import os
import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from maskgct_plugin.audio.output import is_recording
from maskgct_plugin.audio.recording import Recording
from maskgct_plugin.errors import MaskGCTError, quoted
from maskgct_plugin.formats.tables import MAX_MEGABYTES, Row, find_header, read_sheet
from maskgct_plugin.text.files import read_lines

_COLUMNS = {
    "id": ("id", "name", "utt", "uttid"),
    "text": ("text", "targettext"),
    "prompt": ("prompt", "promptwav", "promptaudio"),
    "prompt_text": ("prompttext",),
    "duration": ("duration",),
    "language": ("language",),
    "prompt_language": ("promptlanguage",),
    "reference": ("reference",),
    "speaker": ("speaker",),
}
_NAMES = {title: column for column, titles in _COLUMNS.items() for title in titles}
_SEEDTTS = ("id", "prompt_text", "prompt", "text", "reference")
_FILE_NAME = re.compile(r'(?!\.)[^/\\:*?"<>|\x00-\x1f]+')
_AUDIO_NAME = re.compile(r"\S*\.(wav|flac|mp3|ogg|opus|m4a|safetensors)", re.IGNORECASE)
_FILE_PATH = re.compile(r".*\S\.[A-Za-z]\w{1,3}|\S+/\S+")
_MAX_ID_BYTES = 200
_MAX_REAL_SECONDS = 3600


@dataclass(frozen=True)
class Item:
    id: str  # and so its output's name
    text: str
    prompt: Path | None = None
    prompt_text: str | None = None
    duration: float | None = None
    language: str | None = None
    prompt_language: str | None = None
    reference: Path | None = None  # the real recording of the text
    speaker: str | None = None  # who speaks in the prompt, for an evaluation's intervals


def read_list(path: Path, language: str | None = None) -> list[Item]:
    """Relative paths start at the list's folder. With no id column, rows are numbered."""
    rows = read_sheet(path, _NAMES, _SEEDTTS, least_bare=4, language=language)
    has_ids = any("id" in row.cells for row in rows)
    return with_sound_ids(
        (row.place, _item(row, row.cells.get("id", "") if has_ids else f"{n:04}", path.parent))
        for n, row in enumerate(rows, 1)
    )


def real_recording(item: Item, list_path: Path) -> Path | None:
    """The one that the row names, or else SeedTTS's `wavs/<id>.wav`, unless we wrote that."""
    beside = list_path.parent / "wavs" / f"{item.id}.wav"
    return item.reference or (beside if beside.exists() and is_recording(beside) else None)


def true_seconds(item: Item) -> float:
    if item.duration:
        return item.duration
    if not item.reference:
        raise MaskGCTError(f"the item {item.id} has neither a duration nor a real recording")
    return Recording.read(item.reference, _MAX_REAL_SECONDS, "the real recording").seconds


def has_header(path: Path, language: str | None = None) -> bool:
    return find_header(read_lines(path, MAX_MEGABYTES, language), _NAMES) is not None


def with_sound_ids(placed: Iterable[tuple[str, Item]]) -> list[Item]:
    """The items of (place, item) pairs, once each id is known to name a file of its own."""
    items, places = [], dict[str, str]()
    for place, item in placed:
        if not _FILE_NAME.fullmatch(item.id) or len(item.id.encode()) > _MAX_ID_BYTES:
            raise MaskGCTError(f"{place}: the id {quoted(item.id)} cannot be a file's name")
        if (key := item.id.casefold()) in places:  # many file systems ignore case
            raise MaskGCTError(f"{place}: the id {item.id} is also at {places[key]}")
        places[key] = place
        items.append(item)
    return items


def _item(row: Row, key: str, folder: Path) -> Item:
    cells, key = row.cells, re.sub(r"(?i)\.wav$", "", key)
    for column in ("text", "prompt_text"):
        if _AUDIO_NAME.fullmatch(cells.get(column, "")):
            raise MaskGCTError(f"{row.place}: its {column} is a file's name; are columns swapped?")
    if (real := cells.get("reference")) and not _FILE_PATH.fullmatch(real):
        raise MaskGCTError(
            f"{row.place}: its real recording, {quoted(real)}, is not a file's name; "
            "quote a text that holds the separator"
        )
    if "prompt_text" in cells and "prompt" not in cells:
        raise MaskGCTError(f"{row.place}: it has a prompt_text and no prompt")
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
    plain: Any = {
        n: cells.get(n) for n in ("prompt_text", "language", "prompt_language", "speaker")
    }
    return Item(key, cells.get("text", ""), prompt, duration=duration, reference=reference, **plain)


def resolve(cell: str, folder: Path) -> Path:
    """A path as it may be typed on any system."""
    return folder / os.path.expanduser(cell.replace("\\", "/").replace("\0", ""))
