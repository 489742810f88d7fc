"""What the languages' rewriting rules share: tables of short forms, and Roman numerals."""

import re
from collections.abc import Callable, Iterable, Mapping

Rule = tuple[str, str | Callable[[re.Match[str]], str]]

ROMAN = r"(?=[IVXL])(?:XC|XL|L?X{0,3})(?:IX|IV|V?I{0,3})(?<=[IVXL])"  # 1 to 99
_ROMAN_VALUES = {"I": 1, "V": 5, "X": 10, "L": 50, "C": 100}


def rewrite(text: str, rules: Iterable[Rule]) -> str:
    for pattern, replacement in rules:
        text = re.sub(pattern, replacement, text)
    return text


def table(entries: str) -> dict[str, str]:
    """From `short=long, short=long`."""
    pairs = (entry.partition("=") for entry in " ".join(entries.split()).split(", "))
    return {short: word for short, _, word in pairs}


def any_of(forms: Iterable[str]) -> str:
    """A pattern that takes the longest. A space in a form may be left out."""
    return "|".join(map(re.escape, sorted(forms, key=len, reverse=True))).replace(r"\ ", " ?")


def short_forms(words: Mapping[str, str], before: str = r"(?<![\w.])", after: str = "") -> Rule:
    """A short form's dot is part of it, and also ends the text if nothing follows."""
    bare = {short.replace(" ", ""): word for short, word in words.items()}

    def replace(match: re.Match[str]) -> str:
        ends = match[1].endswith(".") and match.end() == len(match.string)
        return f" {bare[match[1].replace(' ', '')]}{'.' * ends} "

    return rf"{before}({any_of(words)})(?:(?<=\W)|(?![\w']))" + after, replace


def roman_value(numeral: str) -> int:
    values = [_ROMAN_VALUES[letter] for letter in numeral.upper()]
    return sum(-v if v < after else v for v, after in zip(values, [*values[1:], 0], strict=True))


def digit_by_digit(match: re.Match[str]) -> str:
    """A telephone number or a code, with a pause between its groups."""
    return ", ".join(map(" ".join, re.findall(r"\d+", match[0])))
