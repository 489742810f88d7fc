"""A lexicon's file: on each line a word or phrase, and how it is read."""

import copy
import csv
import logging
import re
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
_HEADER = re.compile(
    r"(word|phrase|term|name|text|grapheme|written)s?\|"
    r"(reading|pronunciation|phone(me)?|ipa|alias|respelling|spoken|say)s?",
    re.IGNORECASE,
)
_TITLE_LINES = 20


def use_lexicon(tokenizer: Tokenizer, path: Path | None, language: str) -> None:
    """From now on `tokenizer` reads by the file, of which every entry is tried first."""
    trial = copy.copy(tokenizer)
    trial.lexicon = Lexicon({})
    tokenizer.lexicon = _read(path, trial, language) if path else trial.lexicon


def _read(path: Path, trial: Tokenizer, language: str) -> Lexicon:
    lines = [line.strip() for line in read_lines(path, _MAX_MEGABYTES, language)]
    rows = {n: _cells(line) for n, line in enumerate(lines, 1) if not re.match(r"#(\s|#|$)", line)}
    headers = [n for n, cells in rows.items() if _HEADER.fullmatch("|".join(cells))]
    first = headers[0] if headers and headers[0] <= _TITLE_LINES else 0
    readings, places, faults = dict[str, str](), dict[object, tuple[int, str]](), []
    for number, cells in rows.items():
        if len(cells) == 1 and number < first:
            log.info("%s, line %d: taken for a title: %s", path, number, quoted(cells[0]))
        elif cells and number not in headers:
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


def _cells(line: str) -> list[str]:
    if given := markup.GIVEN.fullmatch(line):
        return [given[1].strip(), f"/{given[2].strip()}/"]
    bare = re.sub(r'"[^"]*"', "", line)
    separator = next((mark for mark in _SEPARATORS if mark in bare), "\t")
    longest = _LONGEST_WORD + 2 * _LONGEST_READING
    (cells,) = csv.reader([line[:longest]], delimiter=separator, skipinitialspace=True)
    return [cell.strip() for cell in cells if cell.strip()]


def _entry(cells: list[str]) -> tuple[str, str]:
    if len(cells) != 2 or re.search("[{}=]", "".join(cells)) or not cells[1].strip("/[] "):
        raise UnsayableError(f"{quoted(' '.join(cells))} is not of the form: word = reading")
    word, reading = cells
    if len(word) > _LONGEST_WORD - 2 or len(reading) > _LONGEST_READING:
        raise UnsayableError(f"{quoted(word)} or its reading is too long for one entry")
    return word, reading
