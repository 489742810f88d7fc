"""Text to the ids of one model's token list."""

import unicodedata
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from maskgct_plugin.choices import DEFAULT_LANGUAGE
from maskgct_plugin.errors import MaskGCTError, MaskGCTWarning, quoted
from maskgct_plugin.text import english, english_words
from maskgct_plugin.text.symbols import is_phone

LANGUAGES = ("en",)
MAX_CHARACTERS = 10_000  # over ten minutes of speech; one utterance holds some 450


@dataclass(frozen=True)
class Reading:
    text: str  # as it will be read
    phones: tuple[str, ...]  # with word gaps and marks
    ids: tuple[int, ...]

    @property
    def phone_count(self) -> int:
        return sum(map(is_phone, self.phones))


def read_aloud(text: str, language: str, role: str = "text") -> tuple[str, list[str]]:
    """The words of `text` and their symbols, for no model in particular."""
    if language.lower() not in LANGUAGES:
        raise MaskGCTError(
            f"language {quoted(language)} is not supported; languages: {', '.join(LANGUAGES)}"
        )
    if not text.strip():
        raise MaskGCTError(f"the {role} is empty")
    if len(text) > MAX_CHARACTERS:
        raise MaskGCTError(
            f"the {role} has {len(text):,} characters; the limit is {MAX_CHARACTERS:,}"
        )
    words, unread = english_words.normalize(text)
    foreign = "".join(c for c in words if c.isalpha() and "LATIN" not in unicodedata.name(c, ""))
    symbols = [] if foreign else english.to_symbols(words)
    if not any(map(is_phone, symbols)):
        fault = f"letters that are not English, {quoted(foreign)}" if foreign else "no word to say"
        raise MaskGCTError(
            f"the {role} {quoted(text)} has {fault}; languages: {', '.join(LANGUAGES)}"
        )
    if unread:
        message = f"{quoted(unread)} in the {role} has no reading and is left out"
        warnings.warn(message, MaskGCTWarning, stacklevel=2)
    return words, symbols


class Tokenizer:
    def __init__(self, tokens: Sequence[str], aliases: Mapping[str, str]) -> None:
        """`aliases` names a stand-in for each symbol that the model never met in training."""
        self.ids = {token: index for index, token in enumerate(tokens)}
        self._aliases = aliases

    def read(self, text: str, language: str = DEFAULT_LANGUAGE, role: str = "text") -> Reading:
        words, symbols = read_aloud(text, language, role)
        known: list[str] = []
        lost = ""
        for symbol in symbols:
            pieces, rest = self._split(symbol)
            known += pieces
            lost += rest
        if not any(map(is_phone, known)):
            raise MaskGCTError(f"this model has none of the phones of the {role} {quoted(text)}")
        if lost:
            message = f"this model has no phone for {quoted(lost)} in the {role}; it is left out"
            warnings.warn(message, MaskGCTWarning, stacklevel=2)
        return Reading(words, tuple(known), tuple(self.ids[symbol] for symbol in known))

    def _split(self, symbol: str) -> tuple[list[str], str]:
        """The longest pieces of `symbol` that have ids, and what is left over."""
        pieces, rest = [], ""
        while symbol:
            for size in range(len(symbol), 0, -1):
                head = symbol[:size]
                piece = head if head in self.ids else self._aliases.get(head)
                if piece in self.ids:
                    pieces.append(piece)
                    break
            else:
                rest += head
            symbol = symbol[size:]
        return pieces, rest
