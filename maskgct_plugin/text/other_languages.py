"""Any language that espeak-ng reads. It says the numbers; this only clears the way."""

import re
import unicodedata

from maskgct_plugin.text import espeak
from maskgct_plugin.text.symbols import MARKS, fold, is_silent, spell

_READ_BY_ESPEAK = MARKS | set("%&+=@$£€")


def normalize(text: str, kept_too: str = "") -> tuple[str, str]:
    """The words and marks to be read, and the characters for which there is no reading.

    `kept_too` is a pattern for other characters that espeak-ng should get.
    """
    kept, unread, text = "", "", re.sub(r" [-–] |—", ", ", fold(text))
    places = {match.start() for match in re.finditer(kept_too or "(?!)", text)}
    for at, character in enumerate(text):
        category = unicodedata.category(character)
        if category[0] in "LMN" or character in _READ_BY_ESPEAK or at in places:
            kept += character
        elif category != "Cf":  # invisible, and may stand inside a word
            kept += " "
            if not (is_silent(character) or character in "¿¡"):
                unread += character
    return " ".join(kept.split()), unread


def to_symbols(words: str, language: str) -> list[str]:
    return spell(words, lambda clause: espeak.pronounce(clause, language))
