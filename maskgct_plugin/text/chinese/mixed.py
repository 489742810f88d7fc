"""Chinese and English in one text, told apart by script."""

import re
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from maskgct_plugin.errors import IncompleteWarning, quoted, warn
from maskgct_plugin.text.chinese import syllables
from maskgct_plugin.text.chinese import words as chinese_words
from maskgct_plugin.text.chinese.lexicon import open_lexicon
from maskgct_plugin.text.chinese.numbers import LATIN_RULES
from maskgct_plugin.text.chinese.pinyin import to_pinyin
from maskgct_plugin.text.english import phones as english_phones
from maskgct_plugin.text.english import words as english_words
from maskgct_plugin.text.rules import Rule, between_commas, rewrite
from maskgct_plugin.text.symbols import GAP, HAN, MARKS

_LATIN = "A-Za-zÀ-ÖØ-öø-ɏＡ-Ｚａ-ｚ"
# In a Chinese sentence, a number that begins a clause is Chinese, as in "5G".
_CHINESE_DIGIT = "|(?<![^，。、；：“])[0-9]"
_BEFORE_RUNS: tuple[Rule, ...] = (
    (r"^(第\w{1,6}[章回节部卷])\s+(?=\w)", r"\1，"),
    (r"[(（]([^()（）]+)[)）](?![-+*/×÷=])", between_commas),
    (rf"(?<=[{HAN}”】」]) ?(?:-?>|→) ?(?=[{HAN}“【「])", "，"),  # a path through menus
    *LATIN_RULES,
)
# The published model has a gap between English and Chinese only after one of these.
_BEFORE_GAP = "pmftnlkxʃsɹaoəɛɪeɑʊŋiuwæjː"


def normalize(text: str, in_chinese: bool) -> tuple[str, str]:
    """`in_chinese` settles a text of digits and signs alone."""
    if in_chinese and re.search(f"[{HAN}]", text):
        runs = list(_with_chinese_digits(_runs(rewrite(text, _BEFORE_RUNS), True, _CHINESE_DIGIT)))
    else:
        runs = _runs(text, in_chinese)
    parts = [
        (chinese_words if is_chinese else english_words).normalize(run) for run, is_chinese in runs
    ]
    return " ".join(words for words, _ in parts if words), "".join(rest for _, rest in parts)


def to_symbols(words: str, files: Callable[[str], Path]) -> list[str]:
    symbols: list[str] = []
    runs = _runs(words, in_chinese=False)
    for number, (run, is_chinese) in enumerate(runs, 1):
        if is_chinese:
            symbols += _chinese_symbols(run.replace(" ", ""), files)
        elif spoken := english_phones.as_espeak_has_it(run):
            symbols += english_phones.rewritten(spoken)
            symbols += [GAP] * (number < len(runs) and spoken[-1][-1] in _BEFORE_GAP)
    return symbols


def _runs(text: str, in_chinese: bool, also_chinese: str = "") -> list[tuple[str, bool]]:
    """What is no letter joins the run before it, or the first run if it leads."""
    starts: list[tuple[int, bool]] = []
    pattern = f"{chinese_words.UNIT}|(?P<han>[{HAN}]{also_chinese})|(?P<latin>[{_LATIN}])"
    for letter in re.finditer(pattern, text):
        is_chinese = letter.lastgroup == "han"
        if letter.lastgroup and not (starts and starts[-1][1] == is_chinese):
            starts.append((letter.start() if starts else 0, is_chinese))
    starts = starts or [(0, in_chinese)]
    ends = [*(start for start, _ in starts[1:]), len(text)]
    return [(text[start:end], kind) for (start, kind), end in zip(starts, ends, strict=True)]


def _with_chinese_digits(runs: Iterable[tuple[str, bool]]) -> Iterator[tuple[str, bool]]:
    """In a Chinese sentence, the digits that end "A4" or "iPhone 15" are Chinese too."""
    moved = ""
    for run, is_chinese in runs:
        digits = (
            None
            if is_chinese
            else re.search(r"(?:(?<=[A-Za-z])|^[A-Za-z]++ )(\d[\d.]*+\W*+)$", run)
        )
        yield moved + run[: digits.start(1) if digits else None], is_chinese
        moved = digits[1] if digits else ""
    if moved:
        yield moved, True


def _chinese_symbols(text: str, files: Callable[[str], Path]) -> list[str]:
    symbols, unread = [], ""
    for character, reading in zip(text, to_pinyin(text, open_lexicon(files)), strict=True):
        spoken = [reading] if reading in MARKS else syllables.to_symbols(reading)
        symbols += spoken
        unread += character * (not spoken)
    if unread:
        warn(f"{quoted(unread)} has no reading and is left out", IncompleteWarning)
    return symbols
