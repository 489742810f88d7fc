"""A user's own readings of words and phrases, which win over every rule."""

import re
import unicodedata
from collections.abc import Mapping

from maskgct_plugin.text import markup
from maskgct_plugin.text.symbols import HAN, KANA, UNSPACED

_TOKEN = re.compile(rf"[^\W{HAN}{KANA}]+|\S")
_PHONES = re.compile(r"/.*/|\[.*]|.*[\u0250-\u02bb\u02c8\u02cc\u02d0ŋθ].*")
_PINYIN = re.compile(r"[a-zA-Zü\u00e0-\u01dc1-5 :']+")
_POSSESSIVE = re.compile(r"['’][sS]\b")
_Key = tuple[str, ...]


class Lexicon:
    """A word in small letters matches in any case. One with capitals matches so, or in capitals."""

    def __init__(self, readings: Mapping[str, str]) -> None:
        self._readings = {key_of(word.upper()): reading for word, reading in readings.items()}
        self._readings |= {key_of(word): reading for word, reading in readings.items()}
        self._longest: dict[str, int] = {}  # of the entries that begin with each token
        for key in self._readings:
            first = key[0].lower()
            self._longest[first] = max(self._longest.get(first, 0), len(key))

    def __bool__(self) -> bool:
        return bool(self._readings)

    def apply(self, text: str) -> str:
        """With each entry respelt, or as `{word=phones}`. The text's own markup stays."""
        pieces = markup.pieces(unicodedata.normalize("NFC", text))
        return "".join(p if index % 2 else self._apply(p) for index, p in enumerate(pieces))

    def _apply(self, text: str) -> str:
        tokens, keys, said, done = list(_TOKEN.finditer(text)), key_of(text), "", 0
        for index, token in enumerate(tokens):
            most = self._longest.get(keys[index].lower(), 0) * (token.start() >= done)
            for stop in range(min(index + most, len(tokens)), index, -1):
                key, end = keys[index:stop], tokens[stop - 1].end()
                reading = self._readings.get(key) or self._readings.get(tuple(map(str.lower, key)))
                possessive = _POSSESSIVE.match(text, end)
                goes_on = re.match(r"['’][^\W\d]", text[end : end + 2])  # as "don" in "don't"
                if reading and (possessive or not goes_on):
                    said += text[done : token.start()]
                    done = possessive.end() if possessive else end
                    said += _written(text[token.start() : done], reading, bool(possessive))
                    break
        return said + text[done:]


def key_of(words: str) -> _Key:
    return tuple(_TOKEN.findall(unicodedata.normalize("NFC", words).replace("’", "'")))


def _written(word: str, reading: str, is_possessive: bool) -> str:
    is_pinyin = UNSPACED.match(word) and _PINYIN.fullmatch(reading)
    if not (is_pinyin or _PHONES.fullmatch(reading)):
        return reading + "'s" * is_possessive
    phones = reading.strip("/[] ")
    if is_possessive:
        phones += " ɪ z" if phones[-1] in "szʃʒ" else " s" if phones[-1] in "ptkfθ" else " z"
    return f"{{{word}={phones}}}"
