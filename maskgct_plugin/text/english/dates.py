"""Dates, years and times of day as an English speaker reads them."""

import re

from maskgct_plugin.text.english.numerals import in_pairs, number, ordinal, plural
from maskgct_plugin.text.english.units import PLURAL, counted
from maskgct_plugin.text.rules import Rule, following, one_of, preceding

_MONTH = "January|February|March|April|May|June|July|August|September|October|November|December"
_MONTHS = _MONTH.split("|")
_SHORT_MONTHS = {name[:3]: name for name in _MONTHS if name != "May"} | {"Sept": "September"}
_SHORT_MONTH = "|".join(_SHORT_MONTHS)
_DAY = r"(0?[1-9]|[12]\d|3[01])(?:st|nd|rd|th)?"
_YEAR = r"(?:1[1-9]|20)\d\d"
_HALF = r" ?(?P<half>[aApP])(?:\.[mM]\b(?:\.(?!\s*$| [A-Z](?![A-Z]*T\b|[a-z]+day)))?|[mM]\b)"
_BEFORE_YEAR = rf"\b(?i:in|since|by|until|till|from|of|year|before|after|during|the|(?:{_MONTH}).*)"
_AFTER_TIME = one_of("from train bus on in.the that this sharp tonight tomorrow every GMT BST")
_TIMED = one_of("took in of lasted")


def _date(match: re.Match[str]) -> str:
    month, day = int(match["month"]), int(match["day"])
    if month > 12:
        month, day = day, month
    if not (1 <= month <= 12 and 1 <= day <= 31):
        return " ".join(map(number, re.findall(r"\d+", match[0])))
    return f"{_MONTHS[month - 1]} {ordinal(str(day))}, {in_pairs(match['year'])}"


def _month(match: re.Match[str]) -> str:
    return _SHORT_MONTHS[match[1].title()]


def _months(match: re.Match[str]) -> str:
    return " to ".join(_SHORT_MONTHS[short] for short in match.groups())


def _days_of_month(match: re.Match[str]) -> str:
    first = f"the {ordinal(match[1])} {'and' if 'and' in match[2] else 'to'} " if match[1] else ""
    return f"{first}the {ordinal(match[3])} of {match[4]}"


def _month_and_days(match: re.Match[str]) -> str:
    last = f" {'and' if 'and' in match[3] else 'to'} {ordinal(match[4])}" if match[4] else ""
    return f"{match[1]} {ordinal(match[2])}{last}"


def _time(match: re.Match[str]) -> str:
    hour, minutes, half = number(str(int(match[1]))), match[2] or "00", match["half"]
    said = hour if minutes == "00" else f"{hour} {in_pairs(minutes)}"
    if half:
        return f"{said} {'eigh' if half in 'aA' else 'P'} M"  # espeak reads "A" as the article
    if minutes != "00":
        return said
    return f"{said} o'clock" if 1 <= int(match[1]) <= 12 else f"{said} hundred"


def _span(match: re.Match[str]) -> str:
    parts = zip(match.groups()[1:], ("hour", "minute", "second"), strict=True)
    said = [counted(str(int(count)), unit) for count, unit in parts]
    return f"{match[1]} {said[0]} {said[1]} and {said[2]}"


def _year_or_quantity(match: re.Match[str]) -> str:
    """In "sold 1234 tickets" it is a count; in "in 1234 kings ruled" and alone, a year."""
    is_dated = re.search(rf"{_BEFORE_YEAR} $", preceding(match))
    counts = re.match(f" {PLURAL}", following(match))
    return number(match[0]) if counts and not is_dated else in_pairs(match[0])


_TO = r"( ?[-–] ?| to | and )"
DATE_RULES: tuple[Rule, ...] = (
    (r"(?<![\w'])'(0\d)\b", lambda m: in_pairs(m[1])),
    (r"(?:(?<=\d[ap]m)|(?<=\d [ap]m)|(?<=[ap]\.m\.)|(?<=:\d\d)) ?[-–] ?(?=\d)", " to "),
    (rf"\b({_MONTH.upper()})(?= \d)", lambda m: m[1].title()),
    (rf"\b({_SHORT_MONTH}|{_SHORT_MONTH.upper()})\b\.?[ -](?=\d)", _month),
    (rf"\b({_SHORT_MONTH})\.?[-–]({_SHORT_MONTH})\b", _months),
    (rf"\b({_SHORT_MONTH})(?<!Jan)\.(?= [a-z]|,)", _month),
    (rf"(?<=\d )({_SHORT_MONTH})\b(?:\.(?= [a-z]|,))?", _month),
    (r"\b(?P<year>\d{4})([-/])(?P<month>\d\d?)\2(?P<day>\d\d?)\b", _date),
    (r"\b(?P<month>\d\d?)([-/.])(?P<day>\d\d?)\2(?P<year>(?:19|20)\d\d)\b", _date),
    (r"\b(?P<month>\d\d?)/(?P<day>\d\d?)/(?P<year>\d{4}|\d\d)\b", _date),
    (rf"(?:\b[Tt]he )?(?<![\d.,/:-])\b(?:{_DAY}{_TO})?{_DAY} ({_MONTH})\b", _days_of_month),
    (rf"\b({_MONTH}) {_DAY}(?:{_TO}{_DAY}(?! {PLURAL}))?\b(?![.,:]\d)", _month_and_days),
    (rf"\b({_TIMED}) (\d\d?):([0-5]\d):([0-5]\d)\b", _span),
    (r"\b(\d\d?):([0-5]\d):([0-5]\d)\b", lambda m: f"{m[1]}:{m[2]} and {int(m[3])} sec"),
    (rf"(\b(?i:at|the|until|till) \d\d?)\.(?=[0-5]\d(?:[,.]?$|, | {_AFTER_TIME}\b))", r"\1:"),
    (rf"(?<![\w.,])(1[0-2]|0?[1-9])(?:[.:]([0-5]\d))?{_HALF}", _time),
    (rf"\b([01]?\d|2[0-3]):([0-5]\d)(?!\d)(?:{_HALF})?", _time),
)
# These come after money and units, which take their own numbers.
YEAR_RULES: tuple[Rule, ...] = (
    (rf"'?\b({_YEAR}|\d0)'?s\b", lambda m: plural(in_pairs(m[1]))),
    (
        r"(?:(?<=\b[Ii]n )|(?<=\b[Oo]f )|(?<=\bAD ))10\d\d(?![.,]?\d|%| [a-z]+s\b)",
        lambda m: in_pairs(m[0]),
    ),
    (rf"(?<![\d.])(?<!\d,){_YEAR}(?![.,]?\d|%)", _year_or_quantity),
)
