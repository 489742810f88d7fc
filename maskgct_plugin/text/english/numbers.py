"""Digits as an English speaker reads them: dates, times, money, measures and plain numbers."""

import functools
import re
from collections.abc import Callable

from num2words import num2words

from maskgct_plugin.text.english.units import UNIT_RULES, counted
from maskgct_plugin.text.rules import rewrite

_MONTHS = [
    "January",
    "February",
    "March",
    "April",
    "May",
    "June",
    "July",
    "August",
    "September",
    "October",
    "November",
    "December",
]
_CURRENCIES = {
    "$": ("dollar", "dollars", "cent", "cents"),
    "£": ("pound", "pounds", "penny", "pence"),
    "€": ("euro", "euros", "cent", "cents"),
    "¥": ("yen", "yen", "sen", "sen"),
    "₹": ("rupee", "rupees", "paisa", "paise"),
    "₽": ("ruble", "rubles", "kopek", "kopeks"),
    "₩": ("won", "won", "jeon", "jeon"),
}
CURRENCY_SIGNS = "".join(_CURRENCIES)
_SCALES = {"k": "thousand", "m": "million", "b": "billion", "bn": "billion"}
_LONGEST_QUANTITY = 15  # digits; a longer run is a code, read one by one
_WHOLE = r"(?<!\d)(?:\d{1,3}(?:,\d{3})+(?!\d)|\d+)"
_NUMBER = rf"(?:{_WHOLE}(?:\.\d+)*|(?<![\w.])\.\d+)"
_YEAR = r"(?:1[1-9]|20)\d\d"
_BEFORE_YEAR = re.compile(
    r"\b(?:in|since|by|until|till|from|of|year|before|after|during|"
    rf"(?:{'|'.join(_MONTHS)})(?: \w+)?,?) $",
    re.IGNORECASE,
)
_NOUN = re.compile(
    r" (?!(?:a|an|and|as|at|by|for|from|he|in|is|it|of|on|or|she|that|they|to|was|we|"
    r"which|you|\w+ed)\b)[a-z]"
)
_PLURAL_FOLLOWS = re.compile(r" (?!(?:is|was|has|as|his|its|this)\b)(?:[a-z]+s|people|men|women)\b")


def _words(number: str, kind: str) -> str:
    return re.sub(r",| and\b", "", num2words(int(number), to=kind))


def _digits(digits: str) -> str:
    return " ".join(_number(digit) for digit in digits if digit.isdigit())


def _number(written: str) -> str:
    whole, *fractions = written.replace(",", "").split(".")
    if len(whole) > _LONGEST_QUANTITY or (len(whole) > 1 and whole[0] == "0"):
        words = _digits(whole)
    else:
        words = whole and _words(whole, "cardinal")
    return " point ".join([words, *map(_digits, fractions)])


def _ordinal(written: str) -> str:
    digits = written.replace(",", "")
    return _digits(digits) if len(digits) > _LONGEST_QUANTITY else _words(digits, "ordinal")


def _pair(digits: str) -> str:
    return f"oh {_number(digits[1])}" if digits[0] == "0" else _number(digits)


def _year(digits: str) -> str:
    if digits[1:3] == "00":
        return _number(digits)
    return f"{_number(digits[:2])} {'hundred' if digits[2:] == '00' else _pair(digits[2:])}"


def _date(match: re.Match[str]) -> str:
    month, day = int(match["month"]), int(match["day"])
    if month > 12:
        month, day = day, month
    if not (1 <= month <= 12 and 1 <= day <= 31):
        return " ".join(map(_number, re.findall(r"\d+", match[0])))
    year = _year(match["year"]) if len(match["year"]) == 4 else _pair(match["year"])
    return f"{_MONTHS[month - 1]} {_ordinal(str(day))}, {year}"


def _time(match: re.Match[str]) -> str:
    hour, minutes, half = _number(str(int(match[1]))), match[2] or "00", match["half"]
    said = hour if minutes == "00" else f"{hour} {_pair(minutes)}"
    if half:
        return f"{said} {'eigh' if half in 'aA' else 'P'} M"  # espeak reads "A" as the article
    return f"{said} o'clock" if minutes == "00" else said


def _money(match: re.Match[str]) -> str:
    one, many, one_small, many_small = _CURRENCIES[match["sign"]]
    amount, scale = match["amount"], (match.groupdict().get("scale") or "").strip().lower()
    whole, _, small = amount.partition(".")
    before = match.string[max(0, match.start() - 5) : match.start()]
    if re.search(r"\b(?i:an?|the|its|his|her) $", before) and _NOUN.match(
        match.string, match.end()
    ):
        many = one  # "a five dollar bill"
    if scale or len(small) > 2:
        return f"{_number(amount)} {_SCALES.get(scale, scale)} {many}"
    cents = int(small.ljust(2, "0"))
    parts = []
    if whole.strip("0") or not cents:
        parts.append(f"{_number(whole or '0')} {one if whole == '1' else many}")
    if cents:
        parts.append(f"{_number(str(cents))} {one_small if cents == 1 else many_small}")
    return ", ".join(parts)


def _fraction(match: re.Match[str]) -> str:
    whole, top, bottom = match.groups()
    if not 0 < int(top) < int(bottom):
        is_idiom = (top, bottom) == (
            "24",
            "7",
        ) or top == bottom  # "twenty-four seven", "fifty-fifty"
        return match[0].replace("/", " " if is_idiom else " over ")
    part = {2: "half", 4: "quarter"}.get(int(bottom)) or _ordinal(bottom).removeprefix("one ")
    said = f"{_number(top)} {part}{'s' * (int(top) > 1)}"
    return f"{_number(whole)} and {said}" if whole else said


def _year_or_quantity(match: re.Match[str]) -> str:
    """In "sold 1234 tickets" it is a count; in "in 1234 kings ruled" and alone, a year."""
    dated = _BEFORE_YEAR.search(match.string[max(0, match.start() - 40) : match.start()])
    counts = _PLURAL_FOLLOWS.match(match.string, match.end())
    return _number(match[0]) if counts and not dated else _year(match[0])


def _decade(match: re.Match[str]) -> str:
    said = _year(match[1]) if len(match[1]) == 4 else _number(match[1])
    return f"{said[:-1]}ies" if said.endswith("y") else f"{said}s"


def _power(match: re.Match[str]) -> str:
    exponent = match[2].replace("+", "")
    return f"{match[1]} times ten to the power of {exponent}"


def _in_pairs(digits: str) -> str:
    """As a room, a flight or an aircraft is called: "seven forty seven"."""
    return (
        _year(digits)
        if len(digits) == 4
        else _number(digits)
        if digits[1:] == "00"
        else f"{_number(digits[0])} {_pair(digits[1:])}"
    )


def _in_groups(match: re.Match[str]) -> str:
    return "plus " * match[0].startswith("+") + ", ".join(
        map(_digits, re.findall(r"\d+", match[0]))
    )


def _span(match: re.Match[str]) -> str:
    parts = zip(match.groups(), ("hour", "minute", "second"), strict=True)
    said = [counted(str(int(count)), unit) for count, unit in parts]
    return f"{said[0]} {said[1]} and {said[2]}"


def _old_money(match: re.Match[str]) -> str:
    shillings = counted(match[1], "shilling")
    return f"{shillings} and {match[2]} {'penny' if match[2] == '1' else 'pence'}"


_BOOKS = (
    "Genesis|Exodus|Leviticus|Deuteronomy|Samuel|Kings|Job|Psalms?|Proverbs|Isaiah|"
    "Jeremiah|Matthew|Mark|Luke|John|Acts|Romans|Corinthians|Hebrews|Revelation"
)
_SHORT_MONTHS = {name[:3]: name for name in _MONTHS} | {"Sept": "September"}
_SHORT_MONTH = "|".join(short for short in _SHORT_MONTHS if short != "May")
_DAY = r"([12]?\d|3[01])"
_HALF = r" ?(?P<half>[aApP])(?:\.[mM]\b(?:\.(?!\s*$| [A-Z]))?|[mM]\b)"
_Rules = tuple[tuple[str, Callable[[re.Match[str]], str]], ...]
_RULES: _Rules = (
    (rf"\b({_BOOKS}) (\d+):(\d+)\b(?! ?[AaPp]\.?[Mm])", lambda m: f"{m[1]} {m[2]}, {m[3]}"),
    (r"\b\d+(?:-\d+){3,}\b", _in_groups),
    (
        r"\b((?i:call|called|dial|dialed|dialled|ring|rang) )(911|999|112|411)\b",
        lambda m: m[1] + _digits(m[2]),
    ),
    (
        r"\b((?i:zip|code|pin|extension|passcode|serial number)(?: is| was|:)? )(\d{4,})\b",
        lambda m: m[1] + _digits(m[2]),
    ),
    (r"\b((?i:Boeing|flight) )([1-9]\d\d\d?)\b(?![.,]\d)", lambda m: m[1] + _in_pairs(m[2])),
    (
        r"(?<![\w.])\d{1,3}(?:\.\d{1,3}){2,3}\b(?!\.\d)",
        lambda m: " point ".join(map(_number, m[0].split("."))),
    ),
    (r"\b(\d+(?:\.\d+)?)e([-+]?\d\d?)\b", _power),
    (r"\b(\d\d?)s\.? (\d\d?)d\b(?:\.(?= [a-z]))?", _old_money),
    (r"(?<![\w'])'(0\d)\b", lambda m: _pair(m[1])),
    (r"(?:(?<=\d[ap]m)|(?<=\d [ap]m)|(?<=\d [ap]\.m\.)|(?<=\d%)) ?[-–] ?(?=\d)", lambda _: " to "),
    (rf"\b({_SHORT_MONTH})\b\.? (?=\d)", lambda m: f"{_SHORT_MONTHS[m[1]]}"),
    (
        rf"(?:\b[Tt]he )?(?<![\d.,/-])\b{_DAY}(?:st|nd|rd|th)? ({'|'.join(_MONTHS)})\b",
        lambda m: f"the {_ordinal(m[1])} of {m[2]}",
    ),
    (
        r"\+\d{1,3}(?:[ .-]\(?\d{1,5}\)?){2,5}(?!\d)|\b\d{3}[. ]\d{3}[. ]\d{4}\b",
        _in_groups,
    ),
    (r"(?:(?<=took )|(?<=in )|(?<=of )|(?<=lasted ))(\d\d?):([0-5]\d):([0-5]\d)\b", _span),
    (r"\b(\d\d?):([0-5]\d):([0-5]\d)\b", lambda m: f"{m[1]}:{m[2]} and {int(m[3])} sec"),
    (r"\b(?P<year>\d{4})-(?P<month>\d\d)-(?P<day>\d\d)\b", _date),
    (r"\b(?P<month>\d\d?)/(?P<day>\d\d?)/(?P<year>\d{4}|\d\d)\b", _date),
    (rf"\b([01]?\d|2[0-3]):([0-5]\d)(?!\d)(?:{_HALF})?", _time),
    (rf"(?<![\w.,])(1[0-2]|[1-9])(){_HALF}", _time),
    (
        r"(?:\(\d{3}\) ?|\b(?:1-)?\d{3}-)?\b\d{3}-(?!\d\d00\b(?<!0\d00))\d{4}\b",
        _in_groups,
    ),
    (rf"(?<![\w%])[-−](?=[{CURRENCY_SIGNS}]?\.?\d)", lambda _: "minus "),
    (rf"(?<=\d)[-–:](?=[{CURRENCY_SIGNS}]?\d)", lambda _: "to "),
    (
        rf"(?P<sign>[{CURRENCY_SIGNS}]) ?(?P<amount>{_NUMBER})"
        r"(?P<scale>(?i: (?:thousand|[mb]illion|trillion)|[kmb]|bn)\b)?",
        _money,
    ),
    (rf"(?P<amount>{_NUMBER}) ?(?P<sign>[{CURRENCY_SIGNS}])", _money),
)
_PLAIN_RULES: _Rules = (
    (r"(?:\b(\d{1,3}) )?\b(\d{1,3})/(\d{1,4})\b", _fraction),
    (rf"({_WHOLE})(?i:st|nd|rd|th)\b", lambda m: _ordinal(m[1])),
    (rf"\b({'|'.join(_MONTHS)}) ([12]?\d|3[01])\b(?![.,]\d)", lambda m: f"{m[1]} {_ordinal(m[2])}"),
    (r"'?\b((?:1[1-9]|20)?\d0)'?s\b", _decade),
    (
        r"(?:(?<=\b[Ii]n )|(?<=\b[Oo]f )|(?<=\bAD ))10\d\d(?![.,]?\d|%| [a-z]+s\b)",
        lambda m: _year(m[0]),
    ),
    (rf"(?<![\d.])(?<!\d,){_YEAR}(?![.,]?\d|%)", _year_or_quantity),
    (_NUMBER, lambda m: _number(m[0])),
)


def spell_numbers(text: str) -> str:
    """Replace every digit by words. The rules go from the most particular to the plainest."""
    return _apply(_PLAIN_RULES, rewrite(_apply(_RULES, text), UNIT_RULES))


def _apply(rules: _Rules, text: str) -> str:
    for pattern, rule in rules:
        text = re.sub(pattern, functools.partial(_spaced, rule), text)
    return text


def _spaced(rule: Callable[[re.Match[str]], str], match: re.Match[str]) -> str:
    """Keep the words apart from what touches them, as in "B12"."""
    text, (start, end) = match.string, match.span()
    return (
        " " * text[start - 1 : start].isalnum() + rule(match) + " " * text[end : end + 1].isalnum()
    )
