"""What a proofreader should check in how a sentence is read."""

import itertools
import re
from collections.abc import Collection, Iterator, Sequence

from rapidfuzz.distance import Levenshtein

from maskgct_plugin.text import markup
from maskgct_plugin.text.english.phones import to_symbols
from maskgct_plugin.text.symbols import HAN, KANA, fold, is_phone

# English words whose reading turns on their sense, which their neighbours often do not settle.
_HETERONYMS = re.compile(
    "bass|bow(ed|s)?|buffet|desert|dove|excuse|invalid|lead|lives?|minute|polish|read|refuse|resume"
    "|rows?|sewer|sow|tears?|winds?|wound"
)
_WORD = re.compile(
    rf"[{HAN}{KANA}]|(?:[^\s{HAN}{KANA},;!?…\"“”«»„()\[\]—–「」-]|(?<=\d)[,–](?=\d)|-(?=\d))+"
)
_NAME = re.compile(r"(?:(?<=[\w,]\s)|(?<=[MD]r\.\s)|(?<=Mrs\.\s))[A-ZÀ-Þ][^\W\d_A-Z]{2,}")


def rewritten(written: str, said: str) -> Iterator[tuple[str, str]]:
    """The stretches that are said in other words than they are written, with those words."""
    old, new = (_words(markup.plain(fold(text))) for text in (written, said))
    bare = ([re.sub("[.']", "", word).casefold() for word in words] for words in (old, new))
    for is_same, steps in itertools.groupby(Levenshtein.opcodes(*bare), lambda s: s.tag == "equal"):
        first, *_, last = list(steps) * 2
        if not is_same:
            before, after = (
                old[first.src_start : last.src_end],
                new[first.dest_start : last.dest_end],
            )
            yield _joined(before), _joined(after)


def heteronyms(said: str, phones: Sequence[str]) -> Iterator[tuple[str, str]]:
    """Each with the phones that it got. espeak-ng joins some words, so they are sought nearby."""
    words = re.findall(r"[\w']+", markup.GIVEN.sub("given", said.lower()))
    spoken = [list(its) for is_word, its in itertools.groupby(phones, is_phone) if is_word]
    for place, word in enumerate(words):
        if _HETERONYMS.fullmatch(word):
            alone, expected = to_symbols(word), place * len(spoken) / len(words)
            _, own = min(
                (Levenshtein.distance(alone, its) + abs(index - expected) / 2, its)
                for index, its in enumerate(spoken)
            )
            yield word, f"/{' '.join(own)}/"


def capitals(said: str) -> list[str]:
    """espeak-ng spells some, and says others as a word."""
    return re.findall(r"(?<![A-Za-z])[A-Z]{2,}(?![A-Za-z])", markup.GIVEN.sub(" ", said))


def names(written: str, common: Collection[str]) -> list[str]:
    """Words with a capital in mid-sentence, which are not among the `common` ones."""
    return [word for word in _NAME.findall(written) if word.lower() not in common]


def _words(text: str) -> list[str]:
    return [word for found in _WORD.findall(text) if (word := found.strip(".:'*_-"))]


def _joined(words: list[str]) -> str:
    return re.sub(rf"(?<=[{HAN}{KANA}]) (?=[{HAN}{KANA}])", "", " ".join(words))
