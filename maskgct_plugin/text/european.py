"""What German and French share. espeak-ng reads plain numbers, and the rules spell the rest."""

import re
from collections.abc import Callable, Mapping, Sequence

from num2words import num2words

from maskgct_plugin.text import other_languages
from maskgct_plugin.text.rules import Rule, any_of, digit_by_digit, rewrite
from maskgct_plugin.text.signs import spell_signs, without_margins
from maskgct_plugin.text.symbols import fold

DATE = r"\b(0?[1-9]|[12]\d|3[01])[./](0?[1-9]|1[0-2])[./](\d{4})\b"
CLOCK = r"\b([01]?\d|2[0-3])"
FRACTION = r"(?<![\d/])([1-9])/([2-9]|10)\b(?!/)"
FIRST: Sequence[Rule] = (
    (r"\b(\d{4})-(\d\d)-(\d\d)\b", r"\3.\2.\1"),
    (r"(?<![\w.,])(?:\+\d\d|0\d{1,4})(?:[-/ ]\d+)+(?<=[\d ]{5})(?![.,]\d)", digit_by_digit),
    (r"([€$£]) ?(\d+(?:[.,]\d+)*)", r"\2 \1"),
    (r"(?<=\d),[-–](?= ?[€$£]| Euro)", ""),
    (r"\b(\d+),(\d\d) ?([€$£])", lambda m: f"{m[1]} {m[3]} {int(m[2]) or ''}"),
)
# As the published model was trained: these two languages have commas and full stops alone.
_PLAINER_MARKS: Sequence[Rule] = ((r"[;·]|(?<!\d):|:(?!\d)", ","), ("…", "."), (r"^[—–-] ?", ""))


def normalize(text: str, rules: Sequence[Rule], language: str, kept: str = "") -> tuple[str, str]:
    text = re.sub(r"(?<=\d)(?=[¼-¾⅐-⅞])", " ", without_margins(text))
    text = rewrite(spell_signs(fold(text), language), (*rules, *_PLAINER_MARKS))
    return other_languages.normalize(text, kept)


def ordinal(written: str | int, language: str) -> str:
    return num2words(int(written), lang=language, to="ordinal")


def units(words: Mapping[str, str], inflect: Callable[[str, str], str]) -> Rule:
    """`inflect` gets the number and the unit's entry."""
    pattern = rf"((?<![\d,.])\d++(?:[.,]\d++)*+) ?({any_of(words)})(?:(?<=\W)|(?![\w'-]))"
    return pattern, lambda match: inflect(match[1], words[match[2]]) + " "


def signs(minus: str, to: str, and_: str, dot: str) -> Sequence[Rule]:
    address = r"(?<![\w.+-])(?:[\w.+-]++@|www\.)[\w-]+(?:\.[\w-]+)+"
    return (
        (address, lambda match: match[0].replace(".", f" {dot} ")),
        (r"(?<![\w%])-(?=\d)", f"{minus} "),
        (r"(?<=\d)[-–](?=\d)", f" {to} "),
        ("&", f" {and_} "),
    )
