"""The symbols that are not phones, and words cut at them."""

import re
from collections.abc import Callable

GAP = "_"
MARKS = frozenset(",.?!;:'…")
FULL_STOP = "."
TAG = re.compile(r"(<[a-z][a-z0-9_-]*>)", re.IGNORECASE | re.ASCII)  # a style, such as <happy>

# An apostrophe between letters belongs to its word, and a mark between digits to its number.
_MARK = re.compile(r"([?!;…]|(?<!\d)[,.:]|[,.:](?!\d)|(?<!\w)'|'(?!\w))")


def is_tag(symbol: str) -> bool:
    return TAG.fullmatch(symbol) is not None


def is_phone(symbol: str) -> bool:
    return symbol != GAP and symbol not in MARKS and not is_tag(symbol)


def spell(words: str, spell_clause: Callable[[str], list[list[str]]]) -> list[str]:
    """Each word's symbols, a gap between words, and each mark with no gap beside it.

    A tag holds until the next one and stands before each of its words, so that a model with
    local attention sees it throughout.
    """
    symbols: list[str] = []
    style: list[str] = []
    for piece in (piece for stretch in TAG.split(words) for piece in _MARK.split(stretch)):
        if is_tag(piece):
            style = [piece]
        elif piece in MARKS:
            symbols.append(piece)
        elif piece.strip():
            for word in spell_clause(piece.strip()):
                gap = [GAP] if symbols and symbols[-1] not in MARKS else []
                symbols += [*gap, *style, *word]
    return symbols
