"""What the languages' rewriting rules share: tables, Roman numerals, acronyms and asides."""

import functools
import re
from collections.abc import Callable, Iterable, Mapping

Rule = tuple[str, str | Callable[[re.Match[str]], str]]

ROMAN = r"(?=[IVXL])(?:XC|XL|L?X{0,3})(?:IX|IV|V?I{0,3})(?<=[IVXL])"  # 1 to 99
_ROMAN_VALUES = {"I": 1, "V": 5, "X": 10, "L": 50, "C": 100}
# espeak-ng tries to say four capitals or more as a word. No word begins as these do.
UNPRONOUNCEABLE = (
    r"(?=[A-Z]{4,5}\b)(?![BCFGPV][LR]|[DTW]R|[CGKPRSTWZ]H|[DSTZ]W|S[CKLMNPQTZ]|[GK][LNR]|P[FNS]|MC)"
    r"(?![IVXL]+\b)[B-DF-HJ-NP-TV-Z][B-DF-HJ-NP-TV-XZ][A-Z]*[AEIOU][A-Z]*"
)
_LONG_ASIDE = 4  # words

_compiled = functools.cache(re.compile)  # the re module's own cache holds too few


def rewrite(text: str, rules: Iterable[Rule]) -> str:
    for pattern, replacement in rules:
        text = _compiled(pattern).sub(replacement, text)
    return text


def table(entries: str) -> dict[str, str]:
    """From `short=long, short=long`."""
    pairs = (entry.partition("=") for entry in " ".join(entries.split()).split(", "))
    return {short: word for short, _, word in pairs}


def any_of(forms: Iterable[str]) -> str:
    """A pattern that takes the longest. A space in a form may be left out."""
    return "|".join(map(re.escape, sorted(forms, key=len, reverse=True))).replace(r"\ ", " ?")


def one_of(words: str) -> str:
    """A group that matches any of the patterns, which white space parts."""
    return f"(?:{'|'.join(words.split())})"


def preceding(match: re.Match[str]) -> str:
    """The few words before a match. All of the text would make a rule quadratic."""
    return match.string[max(0, match.start() - 40) : match.start()]


def following(match: re.Match[str]) -> str:
    return match.string[match.end() : match.end() + 40]


def short_forms(words: Mapping[str, str], before: str = r"(?<![\w.])", after: str = "") -> Rule:
    """A short form's dot is part of it, and also ends the text if nothing follows."""
    bare = {short.replace(" ", ""): word for short, word in words.items()}

    def replace(match: re.Match[str]) -> str:
        ends = match[1].endswith(".") and not following(match)
        return bare[match[1].replace(" ", "")] + "." * ends + " " * following(match)[:1].isalnum()

    return rf"{before}({any_of(words)})(?:(?<=\W)|(?![\w']))" + after, replace


def roman_value(numeral: str) -> int:
    values = [_ROMAN_VALUES[letter] for letter in numeral.upper()]
    return sum(-v if v < after else v for v, after in zip(values, [*values[1:], 0], strict=True))


def between_commas(match: re.Match[str]) -> str:
    """The first group, with a comma on each side that has a word and no other mark."""
    opens = re.search(r"[\w%€$£°\"”»》]$", preceding(match))
    closes = re.match(r" ?\w", following(match))
    return f"{',' * bool(opens)} {match[1]}{',' * bool(closes)}"


def _aside(match: re.Match[str]) -> str:
    """The published model learned to read straight through a few words in brackets."""
    has_number = re.search(r"\d", preceding(match)[-1:] + match[1])
    return between_commas(match) if has_number or len(match[1].split()) >= _LONG_ASIDE else match[0]


ASIDES: Rule = (r" \((?!\d+\) ?-?\d)([^()]+)\)", _aside)  # but not a telephone's area code
MENU_PATHS: Rule = (r"(?<=[^\W\d]{2}) [>→] (?=[A-ZÀ-Ý][\w-])", ", ")  # "Settings > Privacy"
