"""A lexicon's file: on each line a word or phrase, and how it is read."""

import copy
import csv
import logging
import re
from collections.abc import Iterator
from pathlib import Path

from maskgct_plugin.errors import FaultsError, MaskGCTError, UnsayableError, quoted
from maskgct_plugin.text import markup
from maskgct_plugin.text.files import read_lines
from maskgct_plugin.text.lexicon import Lexicon, key_of
from maskgct_plugin.text.tokenizer import Tokenizer

log = logging.getLogger(__name__)

_MAX_MEGABYTES = 8
_LONGEST_WORD, _LONGEST_READING = 100, 390  # as `{word=phones}` takes them
_SEPARATORS = "\t=|;,"  # of several in a line, the first here counts
_TITLES = (
    re.compile(r"(word|phrase|term|name|text|grapheme|written)s?", re.IGNORECASE),
    re.compile(r"(reading|pronunciation|phone(me)?|ipa|alias|respelling|spoken)s?", re.IGNORECASE),
)
_REMARK = re.compile(r"#(\s|#|$)|sep=.$")
_TITLE_LINES = 20


def use_lexicon(tokenizer: Tokenizer, path: Path | None, language: str) -> None:
    """From now on `tokenizer` reads by the file, of which every entry is tried first."""
    trial = copy.copy(tokenizer)
    trial.lexicon = Lexicon({})
    tokenizer.lexicon = _read(path, trial, language) if path else trial.lexicon


def _read(path: Path, trial: Tokenizer, language: str) -> Lexicon:
    readings, places, faults = dict[str, str](), dict[object, tuple[int, str]](), []
    for number, cells in _rows(path, language):
        try:
            word, reading = _entry(cells)
            earlier, other = places.setdefault(key_of(word), (number, reading))
            if other != reading:
                raise UnsayableError(f"line {earlier} reads {quoted(word)} in another way")
            trial.read(Lexicon({word: reading}).apply(word), language, "reading")
            readings[word] = reading
        except UnsayableError as error:
            faults.append(f"{path}, line {number}: {error}")
    if faults:
        raise FaultsError(faults)
    if not readings:
        raise MaskGCTError(f"{path} has no entries; write one a line, as: word = reading")
    return Lexicon(readings)


def _rows(path: Path, language: str) -> Iterator[tuple[int, list[str]]]:
    """Under a header, the two columns that it names; else each line's cells."""
    lines = enumerate(map(str.strip, read_lines(path, _MAX_MEGABYTES, language)), 1)
    rows = [(number, _cells(line)) for number, line in lines if not _REMARK.match(line)]
    first = next((n for n, cells in rows[:_TITLE_LINES] if _columns(cells)), 0)
    columns: list[int] = []
    for number, cells in rows:
        if header := _columns(cells):
            columns = header
        elif number < first and sum(map(bool, cells)) == 1:
            log.info("%s, line %d: taken for a title: %s", path, number, quoted("".join(cells)))
        elif any(cells):
            own = [cells[column] for column in columns if column < len(cells)] or cells
            yield number, list(filter(None, own))


def _columns(cells: list[str]) -> list[int]:
    """Of the word and the reading, if these cells are a header."""
    found = [[n for n, cell in enumerate(cells) if title.fullmatch(cell)] for title in _TITLES]
    return [columns[0] for columns in found] if all(found) else []


def _cells(line: str) -> list[str]:
    if given := markup.GIVEN.fullmatch(line):
        return [given[1].strip(), f"/{given[2].strip()}/"]
    bare = re.sub(r'"[^"]*"', "", line)
    separator = next((mark for mark in _SEPARATORS if mark in bare), "\t")
    longest = _LONGEST_WORD + 2 * _LONGEST_READING
    (cells,) = csv.reader([line[:longest]], delimiter=separator, skipinitialspace=True)
    return [cell.strip() for cell in cells]


def _entry(cells: list[str]) -> tuple[str, str]:
    if len(cells) != 2 or re.search("[{}=]", "".join(cells)) or not cells[1].strip("/[] "):
        raise UnsayableError(f"{quoted(' '.join(cells))} is not of the form: word = reading")
    word, reading = cells
    if len(word) > _LONGEST_WORD - 2 or len(reading) > _LONGEST_READING:
        raise UnsayableError(f"{quoted(word)} or its reading is too long for one entry")
    return word, reading
