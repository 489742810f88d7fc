"""The symbols that are not phones, and text cut at them."""

import re

from maskgct_plugin.text import espeak

GAP = "_"
MARKS = frozenset(",.?!;:'…")

# An apostrophe between letters belongs to its word.
_MARK = re.compile(r"([,.?!;:…]|(?<!\w)'|'(?!\w))")


def is_phone(symbol: str) -> bool:
    return symbol != GAP and symbol not in MARKS


def from_espeak(text: str, voice: str) -> list[str]:
    """Phones, a gap between words, and each mark as one symbol with no gap beside it."""
    symbols: list[str] = []
    for piece in _MARK.split(text):
        if piece in MARKS:
            symbols.append(piece)
        elif piece.strip():
            for index, word in enumerate(espeak.pronounce(piece.strip(), voice)):
                symbols += [GAP, *word] if index else word
    return symbols
