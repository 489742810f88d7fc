"""The ways to say a run of digits in English."""

import re

from num2words import num2words

WHOLE = r"(?<!\d)(?:(?<!\d,)\d{1,3}(?:,\d{3})+(?!\d)|\d+)"
NUMBER = rf"(?:(?<!\d\.){WHOLE}(?:\.\d+)*|(?<![\w.])\.\d+)"
_LONGEST_QUANTITY = 15  # digits; a longer run is a code, read one by one


def digits(written: str) -> str:
    return " ".join(number(digit) for digit in written if digit.isdigit())


def number(written: str) -> str:
    whole, *fractions = written.replace(",", "").split(".")
    if len(whole) > _LONGEST_QUANTITY or (len(whole) > 1 and whole[0] == "0"):
        words = digits(whole)
    else:
        words = whole and _words(whole, "cardinal")
    return " point ".join([words, *map(digits, fractions)])


def ordinal(written: str) -> str:
    whole = written.replace(",", "")
    return digits(whole) if len(whole) > _LONGEST_QUANTITY else _words(whole, "ordinal")


def in_pairs(written: str) -> str:
    """Two to four digits as a year, a flight or a house is called: "seven forty seven"."""
    head, tail = written[:-2], written[-2:]
    if written[1:3] == "00":
        return number(written)
    last = "hundred" if tail == "00" and head else number(tail).replace("zero", "oh")
    return f"{number(head)} {last}".strip()


def plural(said: str) -> str:
    return re.sub("x$", "xe", re.sub("y$", "ie", said)) + "s"


def _words(whole: str, kind: str) -> str:
    return re.sub(r",| and\b", "", num2words(int(whole), to=kind))
