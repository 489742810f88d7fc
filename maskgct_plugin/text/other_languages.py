"""Any language that espeak-ng reads. It says the numbers; this only clears the way."""

import re
import unicodedata

from maskgct_plugin.text import espeak
from maskgct_plugin.text.symbols import MARKS, fold, is_silent, spell

_SAID_BY_ESPEAK = "%&+=@$£€"


def normalize(text: str) -> tuple[str, str]:
    """The words and marks to be read, and the characters for which there is no reading."""
    kept, unread = "", ""
    for character in re.sub(r" [-–] |—", ", ", fold(text)):
        category = unicodedata.category(character)
        if category[0] in "LMN" or character in MARKS or character in _SAID_BY_ESPEAK:
            kept += character
        elif category != "Cf":  # invisible, and may stand inside a word
            kept += " "
            if not (is_silent(character) or character in "¿¡"):
                unread += character
    return " ".join(kept.split()), unread


def to_symbols(words: str, language: str) -> list[str]:
    return spell(words, lambda clause: espeak.pronounce(clause, language))
