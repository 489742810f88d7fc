"""What German and French share. espeak-ng reads plain numbers, and the rules spell the rest."""

import re
from collections.abc import Callable, Mapping, Sequence

from num2words import num2words

from maskgct_plugin.text import other_languages
from maskgct_plugin.text.addresses import spell_addresses
from maskgct_plugin.text.respellings import RESPELLINGS
from maskgct_plugin.text.rules import (
    ASIDES,
    MENU_PATHS,
    UNPRONOUNCEABLE,
    Rule,
    any_of,
    rewrite,
    table,
)
from maskgct_plugin.text.signs import spell_signs, without_margins
from maskgct_plugin.text.symbols import fold

DAY, MONTH = r"(0?[1-9]|[12]\d|3[01])", r"(0?[1-9]|1[0-2])"
DATE = rf"\b{DAY}[./-]{MONTH}[./-](\d{{4}}|(?<![./]\d\.)\d\d)\b(?!\.\d)"
CLOCK = r"(?<![\d,.:])\b([01]?\d|2[0-4])"
FRACTION = r"(?<![\d/,])([1-9])/([2-9]|[1-9]\d|100)\b(?!/)"
NUMBER = r"(?<![\d,./])\d++(?:[.,/]\d++)*+"
_CURRENCY_CODES = table("EUR=€, USD=$, US$=$, US-$=$, $ US=$, GBP=£")
_SCALE = r"(?i:milli(?:on|ard)(?:en?|s)?\b|Mio\b\.?|Mrd\b\.?)"
_FIRST: Sequence[Rule] = (
    (r"\b(\d{4})-(\d\d)-(\d\d)\b", r"\3.\2.\1"),
    (
        rf"(?<![^\W\d])(?:{any_of(_CURRENCY_CODES)})(?![^\W\d])",
        lambda m: _CURRENCY_CODES.get(m[0], "$"),
    ),
    (rf"(?<![\d.])(?<!\d )([€$£]|\bCHF) ?({NUMBER}(?: {_SCALE})?)", r"\2 \1"),
    (r"(?<=\d),[-–](?= ?[€$£]| Euro| CHF)", ""),
    (r"\b(usw|etc)\.(?= [A-ZÀ-Ý])", r"\1.."),  # the dot also ends the sentence
    (r"\b[vV](?=\d+\.\d)", "Version "),
    (r"^\(?(\d\d?(?=°)|\w(?=\)))[)°] (?=[A-ZÀ-Ý])", r"\1, "),  # an item of a list
    MENU_PATHS,
    ASIDES,
)
_LAST: Sequence[Rule] = (
    (rf"\b{UNPRONOUNCEABLE}\b", lambda m: " ".join(m[0])),
    (r"(?<=\b[A-Z])\.(?=[- ][^\W\d]|,)", ""),  # an initial
    # As the published model was trained: these two languages have commas and full stops alone.
    (r"[;·]|(?<!\d):|:(?!\d)", ","),
    ("…", "."),
    (r"^[—–-]+ ?", ""),
    ("--+", "—"),
)


def normalize(text: str, rules: Sequence[Rule], language: str, kept: str = "") -> tuple[str, str]:
    """`kept` is a pattern for the hyphens that espeak-ng should get."""
    text = re.sub(r"(?<=\d)(?=[¼-¾⅐-⅞])", " ", without_margins(text))
    text = spell_signs(rewrite(spell_addresses(fold(text), language), _FIRST), language)
    text = rewrite(" ".join(text.split()), (*rules, *RESPELLINGS[language], *_LAST))
    return other_languages.normalize(text, kept)


def ordinal(written: str | int, language: str) -> str:
    return num2words(int(written), lang=language, to="ordinal")


def telephone_numbers(say_group: Callable[[str], str]) -> Rule:
    """They begin with a plus sign or a zero, and are said with a pause between their groups."""

    def replace(match: re.Match[str]) -> str:
        if len(re.sub(r"\D", "", match[0])) < 7 or re.match(DATE, match[0]):
            return match[0]
        groups = re.findall(r"\d+", match[0].replace("(0)", " "))
        return "plus " * match[0].startswith("+") + ", ".join(map(say_group, groups))

    start = r"(?<![\w.,:])(?<!\d )(?:\+\d{1,3}(?: ?\(0\)\d*)?|\(0\d{1,4}\)|0 ?\d{1,4})"
    return rf"{start}(?:(?:[-/. ]| / )\d++)++(?![,:]\d)", replace


def time_of_day(hour_word: str) -> Callable[[re.Match[str]], str]:
    """For a match whose groups are the hour and the minutes. A full hour has none."""

    def replace(match: re.Match[str]) -> str:
        minutes = int(match[2])
        return f"{int(match[1])} {hour_word}" + f" {minutes}" * bool(minutes)

    return replace


def thousands(separator: str) -> Rule:
    """Give every long number the same `separator` between its groups of digits."""
    grouped = r"(?<![\w,.:/])(?<!\d )[1-9]\d{0,2}(?:[ .']\d{3}(?!\d))+"
    return grouped, lambda match: re.sub(r"\D", separator, match[0])


def prices(currency: str, cents: str) -> Rule:
    """As in a shop: "3 euros 50"."""

    def replace(match: re.Match[str]) -> str:
        if match[1] == "0" and match[3] != "£":
            return f"{int(match[2])} {cents}"
        return f"{match[1]} {match[3]}" + f" {int(match[2])}" * (match[2] != "00")

    return rf"(?<![\d,.])(\d[\d.]*+),(\d\d) ?([€$£]|(?:{currency})\b)", replace


def units(words: Mapping[str, str], inflect: Callable[[str, str], str], per: str) -> Sequence[Rule]:
    """`inflect` gets the number and the unit's entry. `per` is the word for a stroke."""
    words = {short.replace(" ", ""): entry for short, entry in words.items()} | dict(words)
    unit = rf"({any_of(words)})(?:(?<=\W)|(?![\w']))"
    return (
        (r"(?<=[lLh])/(?=100 ?km)", f" {per} "),
        (
            rf"({NUMBER}(?: \d/\d| {_SCALE}(?: de)?)?)[ -]?{unit}",
            lambda m: (
                inflect(m[1], words.get(m[2], m[2]))
                + " " * m.string[m.end() : m.end() + 1].isalnum()
            ),
        ),
        (
            rf"(\d(?: [^\s/\d]+){{0,3}}(?: \d\d?)?|\beine? \w+) ?/ ?{unit}",
            lambda m: f"{m[1]} {per} {inflect('1', words.get(m[2], m[2])).partition(' ')[2]}",
        ),
    )


def signs(minus: str, to: str, and_: str, by: str) -> Sequence[Rule]:
    return (
        (r"(?<![\w%.])[-–](?=\d)", f"{minus} "),
        (r"(?<=[\d%])[-–](?=\d)|(?<=\d) – (?=\d)", f" {to} "),
        (r"(\d(?: ?[cm]?m)?) ?x ?(?=\d)", rf"\1 {by} "),
        ("&", f" {and_} "),
    )
