"""Written Chinese to characters and marks alone."""

import re

from maskgct_plugin.text.chinese.numbers import spell_numbers
from maskgct_plugin.text.signs import spell_signs, without_margins
from maskgct_plugin.text.symbols import HAN, MARKS, fold, is_silent

# Units that stay with their number, though their letters are Latin.
UNIT = r"(?<=[0-9]) ?(?:km/h|[kcm]?m|[km]g|ml|°[CF])(?![A-Za-z])"
_SIGNS = {"&": "和", "+": "加", "=": "等于", "@": "艾特", "°": "度", "〇": "零"}


def normalize(text: str) -> tuple[str, str]:
    """The words and marks to be read, and the characters for which there is no reading."""
    # By clause, or a comma between two numbers would be taken to part thousands.
    clauses = map(fold, re.split("(?<=[，、。；])", without_margins(text)))
    text = "".join(spell_numbers(spell_signs(clause, "zh")) for clause in clauses)
    kept, unread = "", ""
    for character in re.sub("—+", ",", text):
        if character in _SIGNS:
            kept += _SIGNS[character]
        elif character in MARKS or character.isalpha():
            kept += character
        elif not is_silent(character):
            unread += character
    return re.sub(f"(?<=[{HAN}])'(?=[{HAN}])", "", kept), unread
