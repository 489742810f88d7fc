"""A text as phonemized sentences. All that cannot be said is found in one go, and named by line."""

import bisect
import functools
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from maskgct_plugin.errors import (
    FaultsError,
    MaskGCTError,
    MaskGCTWarning,
    NoWordsError,
    UnsayableError,
    collected_warnings,
    warn,
)
from maskgct_plugin.text import markup
from maskgct_plugin.text.files import LINE_END
from maskgct_plugin.text.languages import known_language
from maskgct_plugin.text.splitting import Passage, halve, split_text
from maskgct_plugin.text.symbols import TAG
from maskgct_plugin.text.tokenizer import Phonemized, Tokenizer

MAX_TEXT_CHARACTERS = 4_000_000  # "War and Peace" has 3.2 million
READ_AT_ONCE = 2_000  # characters; no window holds as many
_MOST_FAULTS = 100  # more mean a wrong file or language


@dataclass(frozen=True)
class Chunk:
    passage: Passage
    phonemized: Phonemized
    style: str = ""  # the tag that holds at its start
    silence: tuple[int, int] = 0, 0  # samples before and after
    samples: int | None = None  # None leaves them to the planner
    speed: float = 1  # by which the planner then divides its estimate


@dataclass(frozen=True)
class ParsedText:
    """A text that has been split into sentences and phonemized."""

    chunks: Sequence[Chunk]
    language: str
    closing_pause: float

    @property
    def pause_seconds(self) -> float:
        """Of all the pauses that it asks for."""
        return self.closing_pause + sum(chunk.passage.pause or 0 for chunk in self.chunks)

    @classmethod
    def read(cls, text: str, language: str, tokenizer: Tokenizer) -> "ParsedText":
        reader = TextReader(text, language, tokenizer)
        reader.raise_faults()
        return cls(reader.chunks, reader.language, reader.closing_pause)


class TextReader:
    """It reads on past a fault. `chunks` holds what can be said."""

    def __init__(self, text: str, language: str, tokenizer: Tokenizer) -> None:
        if len(text) > MAX_TEXT_CHARACTERS:
            raise MaskGCTError(
                f"the text has {len(text):,} characters; the limit is {MAX_TEXT_CHARACTERS:,}"
            )
        self.language = known_language(language, tokenizer.vocabulary.languages)
        self._text, self._tokenizer, self._cursor = text, tokenizer, 0
        self._faults: list[tuple[int, UnsayableError]] = []
        self._places: list[list[int]] = []
        self.chunks: list[Chunk] = []

        sound = markup.PAUSE.sub(self._checked_pause, text)
        passages, self.closing_pause = split_text(sound, self.language)
        style = ""
        for passage in (part for whole in passages for part in _in_parts(whole)):
            if len(self._faults) >= _MOST_FAULTS:
                break
            style = self._read(passage, style)

    def lines_of(self, index: int) -> list[tuple[int, str]]:
        """Each line of that chunk's text, with its number in the whole."""
        lines = self.chunks[index].passage.text.split("\n")
        return list(zip(map(self._line_at, self._places[index]), lines, strict=True))

    def raise_faults(self) -> None:
        faults = sorted(self._faults, key=lambda fault: fault[0])[:_MOST_FAULTS]
        if len(faults) == 1:
            raise type(faults[0][1])(self._named(*faults[0]))
        if faults:
            more = ["the rest of the text was not checked"] * (len(faults) == _MOST_FAULTS)
            raise FaultsError([*dict.fromkeys(self._named(*fault) for fault in faults), *more])

    def _checked_pause(self, pause: re.Match[str]) -> str:
        try:
            markup.pause_seconds(pause[0])
        except UnsayableError as error:
            self._faults.append((pause.start(), error))
            return " "
        return pause[0]

    def _read(self, passage: Passage, style: str) -> str:
        """Returns the style that holds after it."""
        lines = passage.text.split("\n")
        places = list(map(self._find, lines))
        phonemized, remarks = self._try(style + passage.text)
        named = [(places[0], remark) for remark in remarks]
        if remarks and lines[1:]:  # each line is tried alone, to tell which it is
            tried = [(at, self._try(line)[1]) for at, line in zip(places, lines, strict=True)]
            own = [(at, r) for at, its in tried for r in its if not isinstance(r, NoWordsError)]
            if own and (phonemized is None) == any(isinstance(r, UnsayableError) for _, r in own):
                named = own
        for place, remark in named:
            if isinstance(remark, Warning):
                warn(self._named(place, remark), type(remark))
            else:
                self._faults.append((place, remark))
        if phonemized is None:
            return style
        self.chunks.append(Chunk(passage, phonemized, style))
        self._places.append(places)
        return _style_after(style, passage)

    def _try(
        self, text: str
    ) -> tuple[Phonemized | None, Sequence[UnsayableError | MaskGCTWarning]]:
        with collected_warnings() as warnings:
            try:
                return self._tokenizer.read(text, self.language), warnings
            except UnsayableError as error:
                return None, [error]

    def _find(self, line: str) -> int:
        """Where the next line of a passage begins. It lacks only spaces and pauses of the text."""
        places = []
        for word in re.findall(r"\w+", line):
            places.append(place := max(self._text.find(word, self._cursor), self._cursor))
            self._cursor = place + len(word)
        return places[0] if places else max(self._text.find(line[:1], self._cursor), self._cursor)

    def _named(self, place: int, remark: Exception) -> str:
        return str(remark) if self._is_one_line else f"line {self._line_at(place)}: {remark}"

    def _line_at(self, place: int) -> int:
        return bisect.bisect(self._line_ends, place) + 1

    @functools.cached_property
    def _line_ends(self) -> list[int]:
        return [match.end() for match in LINE_END.finditer(self._text)]

    @property
    def _is_one_line(self) -> bool:
        return not self._line_ends or self._line_ends == [len(self._text)]


def read_passages(
    passages: Iterable[Passage], style: str, language: str, tokenizer: Tokenizer
) -> Iterator[Chunk]:
    """For parts of a text that has been read, and so warned of."""
    for passage in passages:
        with collected_warnings():
            phonemized = tokenizer.read(style + passage.text, language)
        yield Chunk(passage, phonemized, style)
        style = _style_after(style, passage)


def _style_after(style: str, passage: Passage) -> str:
    return [style, *filter(TAG.fullmatch, markup.pieces(passage.text))][-1]


def _in_parts(passage: Passage) -> Iterator[Passage]:
    if len(passage.text) > READ_AT_ONCE and (halves := halve(passage)):
        for half in halves:
            yield from _in_parts(half)
    else:
        yield passage
