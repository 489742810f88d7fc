"""Characters to pinyin: words by jieba, readings from the lexicon, then tone sandhi."""

import functools
import logging
import re
import warnings
from collections.abc import Sequence

from maskgct_plugin.text.chinese.lexicon import Lexicon
from maskgct_plugin.text.symbols import MARKS

with warnings.catch_warnings(action="ignore"):  # of its old escapes and imports
    import jieba

_DIGITS = "零一二三四五六七八九十"
_FIRST_TONE_ONE = ("第一", "一月", "一日", "一号")
# In a decimal, a score or a number's last place, 一 keeps its tone, wherever jieba cuts.
_ONE_IN_A_NUMBER = re.compile(
    f"(?:(?<=[{_DIGITS}]比)|(?<=[{_DIGITS[0]}{_DIGITS[2:]}]点)|(?<=[十第])|(?<=分之))一"
    f"|一(?=点(?!一[点滴])[{_DIGITS[:-1]}])"
)
_FULL_ER = ("女儿", "老儿", "男儿", "少儿", "小儿")


def to_pinyin(text: str, lexicon: Lexicon) -> list[str]:
    """For each character its syllable, or its mark, or "" if it has no reading."""
    readings: list[str] = []
    for word in _glued(_segmenter().lcut(text)):
        syllables = None if word in lexicon.polyphones else lexicon.get(word)
        if syllables is None:
            syllables = [_alone(text, len(readings) + i, lexicon) for i in range(len(word))]
        readings += _with_sandhi(word, syllables)
    for one in _ONE_IN_A_NUMBER.finditer(text):
        readings[one.start()] = "yi1"
    return readings


@functools.cache
def _segmenter() -> jieba.Tokenizer:
    """Built afresh: jieba's own way unmarshals a cache from the shared temporary folder."""
    jieba.setLogLevel(logging.WARNING)
    segmenter = jieba.Tokenizer()
    segmenter.FREQ, segmenter.total = segmenter.gen_pfdict(segmenter.get_dict_file())
    segmenter.initialized = True
    return segmenter


def _alone(text: str, at: int, lexicon: Lexicon) -> str:
    if (character := text[at]) in MARKS:
        return character
    known = None if character in lexicon.polyphones else lexicon.get(character)
    return known[0] if known else lexicon.in_context(text, at)


def _glued(words: Sequence[str]) -> list[str]:
    """Join what sandhi reaches across: X一X, 一 and 不 to the next word, 儿 to the last."""
    doubled: list[str] = []
    for word in words:
        if doubled[-2:] == [word, "一"] and word not in MARKS:
            doubled[-2:] = [f"{word}一{word}"]
        else:
            doubled.append(word)
    words = doubled
    for lone in "一不儿":
        joined: list[str] = []
        for word in words:
            if (
                joined
                and (word if lone == "儿" else joined[-1]) == lone
                and joined[-1] not in MARKS
            ):
                joined[-1] += word
            else:
                joined.append(word)
        words = joined
    return list(words)


def _with_sandhi(word: str, syllables: Sequence[str]) -> list[str]:
    tones = [syllable[-1] if syllable[-1:].isdigit() else "" for syllable in syllables]
    if set(tones) == {"3"}:
        tones[:-1] = "2" * (len(tones) - 1)
    for at, character in enumerate(word):
        following = tones[at + 1] if at + 1 < len(word) else ""
        if character == "不":
            if len(word) == 3 and at == 1:
                tones[at] = "5"
            elif following == "4" and word != "不字":
                tones[at] = "2"
        elif character == "一":
            tones[at] = _tone_of_one(word, at, following) or tones[at]
    if len(word) > 1 and word[-1] == "儿" and word[-2:] not in _FULL_ER:
        tones[-1] = "5"
    return [
        s[:-1] + tone if s[-1:].isdigit() else s for s, tone in zip(syllables, tones, strict=True)
    ]


def _tone_of_one(word: str, at: int, following: str) -> str | None:
    if any(character.isnumeric() and character != "一" for character in word):
        if at == 0 and word[1] not in _DIGITS:
            return "2" if following in ("4", "5") else "4"
        return "1"
    if len(word) == 3 and at == 1 and word[0] == word[2]:
        return "5"
    if word.startswith(_FIRST_TONE_ONE):
        return "1"
    return ("2" if following == "4" else "4") if following else None
