"""Digits as an English speaker reads them: codes, fractions, ranges and plain numbers."""

import functools
import re
from collections.abc import Callable, Iterable

from maskgct_plugin.text.english.dates import DATE_RULES, YEAR_RULES
from maskgct_plugin.text.english.money import CURRENCY_SIGNS, MONEY_RULES, SCALES
from maskgct_plugin.text.english.numerals import (
    NUMBER,
    WHOLE,
    digits,
    in_pairs,
    number,
    ordinal,
    plural,
)
from maskgct_plugin.text.english.units import UNIT_RULES
from maskgct_plugin.text.rules import Rule, one_of, preceding, rewrite

_BOOKS = one_of(
    """Genesis Exodus Leviticus Deuteronomy Samuel Kings Job Psalms? Proverbs Isaiah Jeremiah
    Matthew Mark Luke John Acts Romans Corinthians Hebrews Revelation"""
)
_CALLED = one_of("call(?:ed|ing)? dial(?:l?ed|l?ing)? ring rang phoned?")
_CODE = one_of(
    r"zip code pin extension passcode (?:serial|account|order|reference)\ number ending\ in"
)
_STREET = one_of("[Ss]treet [Aa]venue [Rr]oad [Bb]oulevard [Ll]ane [Dd]rive Way Place Broadway")
_CALIBRES = one_of("22 25 32 38 44 45 50 223 303 308 357")
_COUNTED = one_of(
    """people users customers viewers subscribers followers visitors passengers copies units shares
    barrels tonnes tons homes households jobs doses votes voters years dollars euros"""
)
_IDIOMS = ("24/7", "9/11", "50/50", "20/20")


def _in_groups(match: re.Match[str]) -> str:
    groups = map(digits, re.findall(r"\d+", match[0]))
    return "plus " * match[0].startswith("+") + ", ".join(groups)


def _by_digit(match: re.Match[str]) -> str:
    return f"{match[1].rstrip()} {digits(match[2])}"


def _by_pair(match: re.Match[str]) -> str:
    return f"{match[1].rstrip()} {in_pairs(match[2])}"


def _fraction(match: re.Match[str]) -> str:
    whole, top, bottom = match.groups()
    if match[0] in _IDIOMS or not 0 < int(top) < int(bottom):
        return match[0].replace("/", " " if match[0] in _IDIOMS else " over ")
    part = {2: "half", 4: "quarter"}.get(int(bottom)) or ordinal(bottom).removeprefix("one ")
    count = "a" if whole and top == "1" and part[0] != "e" else number(top)
    said = f"{count} {part}{'s' * (int(top) > 1)}"
    return f"{number(whole)} and {said}" if whole else said


def _stroke(match: re.Match[str]) -> str:
    """In a rating or in odds, it makes no fraction."""
    if re.search(r"(?i)\b(?:rat(?:ed|ing)|scored?|gave it|marks?)\b[^,]*$|\.\d$", preceding(match)):
        return " out of "
    return " to " if re.search(r"(?i)\bodds\b", preceding(match)) else "/"


_CODE_RULES: tuple[Rule, ...] = (
    (rf"\b({_BOOKS}) (\d+):(\d+)\b(?! ?[AaPp]\.?[Mm])", r"\1 \2, \3"),
    (r"\b\d+(?:-\d+){3,}\b|\b\d{3}-\d\d-\d{4}\b", _in_groups),
    (r"\+\d{1,3}(?:[ .-]\(?\d{1,6}\)?){2,5}(?!\d)|\b\d{3}[. ]\d{3}[. ]\d{4}\b", _in_groups),
    (r"(?<![\d.,:])\b0\d{2,4}(?: \d{2,6}){1,3}\b", _in_groups),
    (r"(?:\(\d{3}\)[ -]?|\b(?:1-)?\d{3}-)?\b\d{3}-(?!\d\d00\b(?<!0\d00))\d{4}\b", _in_groups),
    (rf"\b((?i:{_CALLED}) )(911|999|11[12]|[34]11|101)\b", _by_digit),
    (r"\b()(911)(?= (?:call|operator|dispatcher)s?\b)", _by_digit),
    (rf"\b((?i:{_CODE})(?: is| was|:)? )(\d{{4,}})\b", _by_digit),
    (r"(, [A-Z]{2},? )(\d{5})\b", _by_digit),  # a state and its ZIP code
    (r"\b((?i:Boeing |Airbus A|flight (?:[A-Z]{2} ?)?))([1-9]\d\d\d?)\b(?![.,]\d)", _by_pair),
    (r"\b()(480|720|1080|1440)(?=[pi]\b)", _by_pair),
    (r"\b()(40[13])(?= ?\([kb]\)|k\b(?! [a-z]+s\b))", _by_pair),
    (rf"(?<![\d,.])\b()([1-9]\d\d\d?)(?=[A-Z]? (?:[A-Z]\w*\.? ){{1,3}}{_STREET}\b)", _by_pair),
    (rf"\b((?i:an?|the|his|her|my|Colt) )\.({_CALIBRES})\b(?![ -]?(?:%|per|inch|mm))", _by_pair),
    (r"\b((?:batted|batting|bats|hit|hitting) )\.([1-4]\d\d)\b", _by_pair),
    (
        r"(?<![\w.])\d{1,3}(?:\.\d{1,3}){2,3}\b(?!\.\d)",
        lambda m: " point ".join(map(number, m[0].split("."))),
    ),
    (r"(?<![\d.])\b(\d+(?:\.\d+)?)e\+?(-?\d\d?)\b", r"\1 times ten to the power of \2"),
)
_SIGN_RULES: tuple[Rule, ...] = (
    (r"(?<=\d) ?- ?(?=\d{1,9} ?=)", "minus"),
    (rf"(?:(?<=\d[%skmM])|(?<=\d°[CF]))[-–](?=[{CURRENCY_SIGNS}]?\d)", " to "),
    (rf"(?<![\w%])[-−](?=[{CURRENCY_SIGNS}]?\.?\d)", "minus "),
    (rf"(?<=\d)(?:[-–:]| – )(?=[{CURRENCY_SIGNS}]?\d)", " to "),
    (r"(?<=\d)/(?=\d)", _stroke),
)
_SCALE: Rule = (
    rf"(?<=\d)(?:bn|tn|k|[mM](?= {_COUNTED}\b))\b",
    lambda m: SCALES[m[0].lower()],
)
_PLAIN_RULES: tuple[Rule, ...] = (
    (r"(?:\b(\d{1,3})[ -])?(?<!\d\.)\b(\d{1,3})/(\d{1,4})(?:ths?|rds?)?\b", _fraction),
    (rf"({WHOLE})(?i:st|nd|rd|th)\b", lambda m: ordinal(m[1])),
    *YEAR_RULES,
    (
        r"(?<![\d.,])(\d{1,3}(?:,000)?)s\b",
        lambda m: plural(re.sub("^one (?=.*d$)", "", number(m[1]))),
    ),
    (rf"{NUMBER}|\d+", lambda m: number(m[0])),
)


def spell_numbers(text: str) -> str:
    """Replace every digit by words. The rules go from the most particular to the plainest."""
    if not re.search(r"\d", text):
        return text
    text = _apply((*_CODE_RULES, *DATE_RULES, *_SIGN_RULES, *MONEY_RULES, _SCALE), text)
    return _apply(_PLAIN_RULES, rewrite(text, UNIT_RULES))


def _apply(rules: Iterable[Rule], text: str) -> str:
    return rewrite(text, ((pattern, functools.partial(_spaced, rule)) for pattern, rule in rules))


def _spaced(rule: str | Callable[[re.Match[str]], str], match: re.Match[str]) -> str:
    """Keep the words apart from what touches them, as in "B12"."""
    text, (start, end) = match.string, match.span()
    said = match.expand(rule) if isinstance(rule, str) else rule(match)
    if said == match[0]:
        return said
    before, after = text[start - 1 : start].isalnum(), text[end : end + 1].isalnum()
    return " " * (before and said[0] != " ") + said + " " * (after and said[-1].isalnum())
