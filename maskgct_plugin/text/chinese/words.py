"""Written Chinese to characters and marks alone. WeTextProcessing spells the numbers."""

import functools
import re

from wetext import Normalizer

from maskgct_plugin.text.rules import Rule, rewrite
from maskgct_plugin.text.signs import spell_signs, without_margins
from maskgct_plugin.text.symbols import HAN, MARKS, fold, is_silent

# Units that stay with their number, though their letters are Latin.
UNIT = r"(?<=[0-9]) ?(?:km/h|[kcm]?m|[km]g|ml|°[CF])(?![A-Za-z])"
_SIGNS = {"&": "和", "+": "加", "=": "等于", "@": "艾特", "°": "度", "〇": "零"}
_DIGITS = str.maketrans("0123456789", "零一二三四五六七八九")
_CODE = str.maketrans("0123456789", "零幺二三四五六七八九")
_CODES_AND_SCORES: tuple[Rule, ...] = (
    (r"(?<=[0-9]),(?=[0-9]{3}(?![0-9]))", ""),
    (r"((?:比分|战成|比数)[^0-9]{0,3}[0-9]+)[-:](?=[0-9])", r"\1比"),
    (r"(?<=以)([0-9]+)[-:]([0-9]+)(?=[的战击获险大惜不胜负领])", r"\1比\2"),
    (
        r"((?:房间号?|房号|编号|号码|密码|验证码|邮编|分机号?|尾号|拨打)[是为:]?)([0-9]{3,})",
        lambda m: m[1] + m[2].translate(_CODE),
    ),
    (r"(?<![0-9.])[0-9]{3,4}(?=号?房间|室|次列车|次航班|航班)", lambda m: m[0].translate(_CODE)),
    (r"(?<![0-9.])(?:985|211)(?=大学|高校|院校|工程)", lambda m: m[0].translate(_CODE)),
)


def normalize(text: str) -> tuple[str, str]:
    """The words and marks to be read, and the characters for which there is no reading."""
    # By clause, or a comma between two numbers would be taken to part thousands.
    clauses = map(fold, re.split("(?<=[，、。；])", without_margins(text)))
    text = "".join(_spell_numbers(spell_signs(clause, "zh")) for clause in clauses)
    kept, unread = "", ""
    for character in re.sub("—+", ",", text):
        if character in _SIGNS:
            kept += _SIGNS[character]
        elif character in MARKS or character.isalpha():
            kept += character
        elif not is_silent(character):
            unread += character
    return re.sub(f"(?<=[{HAN}])'(?=[{HAN}])", "", kept), unread


def _spell_numbers(clause: str) -> str:
    if not re.search("[0-9]", clause):
        return clause
    clause = rewrite(clause, _CODES_AND_SCORES)
    # The library says 两 for these, which name a place in an order and count nothing.
    clause = re.sub(r"(?<=第)2(?![0-9.])|(?<![0-9.])2(?=[月日号楼])", "二", clause)
    clause = re.sub(r"[0-9]+(?:\.[0-9]+){2,}", lambda m: m[0].replace(".", "点"), clause)
    return _numbers().normalize(clause).translate(_DIGITS)


@functools.cache
def _numbers() -> Normalizer:
    return Normalizer(lang="zh", operator="tn")
