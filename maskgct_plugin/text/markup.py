"""What a text may hold beside its words: `<style>`, `{word=phones}` and `{pause 0.5s}`."""

import itertools
import re
from collections.abc import Callable

from maskgct_plugin.errors import UnsayableError, quoted
from maskgct_plugin.text.symbols import GAP, TAG, UNSPACED, is_phone, is_tag

MAX_PAUSE_SECONDS = 600
GIVEN = re.compile(r"\{([^{}=]{1,100})=([^{}=]{0,400})\}")
PAUSE = re.compile(r"\{\s*pause\b(?!\s*=\s*[^\d\s.])[\s=:]*([^{}]{0,20})\}", re.IGNORECASE)
MARKUP = re.compile(f"(?i:{PAUSE.pattern})|{GIVEN.pattern}|(?ai:{TAG.pattern})")

_PLAIN_PAUSE_SECONDS = 0.5


def pieces(text: str) -> list[str]:
    """Plain text at the even places, and markup at the odd ones."""
    edges = [0, *(edge for match in MARKUP.finditer(text) for edge in match.span()), len(text)]
    return [text[start:end] for start, end in itertools.pairwise(edges)]


def plain(text: str) -> str:
    """As a reader of subtitles should see it."""
    return " ".join(MARKUP.sub(lambda m: m[2] or " ", text).split())


def pause_seconds(markup: str) -> float | None:
    """None if the markup is no pause."""
    if not (pause := PAUSE.fullmatch(markup)):
        return None
    written = pause[1].strip().lower().replace(",", ".") or str(_PLAIN_PAUSE_SECONDS)
    number = re.fullmatch(r"([0-9]*\.?[0-9]+) ?(ms|s|sec|seconds?)?", written)
    seconds = float(number[1]) / (1000 if number[2] == "ms" else 1) if number else None
    if seconds is None or seconds > MAX_PAUSE_SECONDS:
        raise UnsayableError(
            f"{quoted(markup)} is not a pause such as {{pause 1.5s}} or {{pause 300ms}}, "
            f"of at most {MAX_PAUSE_SECONDS} s"
        )
    return seconds


def compose(
    words: str, spell: Callable[[str], list[str]], spell_given: Callable[[str, str], list[str]]
) -> list[str]:
    """The symbols of words that hold markup.

    A tag holds until the next one and stands before each of its words, so that a model with
    local attention sees it throughout.
    """
    symbols: list[str] = []
    style: list[str] = []
    before = ""
    for piece in filter(None, map(str.strip, pieces(words))):
        if is_tag(piece):
            style = [piece]
            continue
        given = GIVEN.fullmatch(piece)
        part = spell_given(given[1], given[2]) if given else spell(piece)
        written = given[1].strip() if given else piece
        touches = symbols and part and is_phone(symbols[-1]) and is_phone(part[0])
        if touches and not UNSPACED.search(before[-1:] + written[:1]):
            symbols.append(GAP)
        for index, symbol in enumerate(part):
            if is_phone(symbol) and not (index and is_phone(part[index - 1])):
                symbols += style
            symbols.append(symbol)
        before = written
    return symbols
