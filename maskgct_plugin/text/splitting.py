"""A text as passages, one for each utterance. Every choice is local, so an edit stays local."""

import dataclasses
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import sentencex

from maskgct_plugin.text import markup
from maskgct_plugin.text.english.words import TITLES
from maskgct_plugin.text.formatting import unformatted
from maskgct_plugin.text.symbols import UNSPACED

Break = Literal["clause", "sentence", "paragraph", "scene"]

_FEW_WORDS = 5  # a sentence with fewer joins its neighbour
_SHORT_LINE = 45  # characters: a heading or an entry of a list, not a line that was wrapped
_LINE_END = r"\r\n|[\n\r\v\f\x85\u2028\u2029]"
_SCENE_BREAK = re.compile(r"([*#~_•·=–—-])(?: ?\1){2}|⁂")
_CLOSERS = r"[\"'”’»)\]」』）]*"
# Where a passage may be halved, from the best place to the worst.
_CUTS = (
    rf"(?:(?<![A-Z])(?<![A-Z][a-z])(?<![A-Z][a-z]{{2}})\.|[!?…]){_CLOSERS}\s+(?![a-z])|[。！？]{_CLOSERS}",
    rf"[;:]{_CLOSERS}\s+|[；：]|\s[-–]\s|—+",
    rf",{_CLOSERS}\s+(?!\d)|[，、]",
    r"(?<=[^\s.\d])\s+(?=(?:and|but|or|which|who|that|when|while|because|if|as|so)\s)",
    r"(?<=[^\s.\d])\s+",
    r"\s+",
    f"(?<={UNSPACED.pattern})(?={UNSPACED.pattern})",
)
_CLAUSE_CUTS, _LEAST_CLAUSE = 4, 3  # so many of those end a clause, which has so many words
_SHORT_FORM = re.compile(rf"\b(?:[A-Z]|MM|Mmes?|Hr|(?!S[tr]\.)(?:{TITLES}))\.\s*$")
_QUOTE_ENDS = re.compile(r"[\"'”’»“]")  # and then "said the boy"
_FOOTNOTE = re.compile(r"(?<=\S)(?:[⁰¹²³⁴-⁹①-⑳]+|(?:\[\^?\w{1,3}\])+(?!\())")
_LONGEST_WORD = 200  # characters; a longer run with no space is cut anywhere


@dataclass(frozen=True)
class Passage:
    text: str
    follows: Break = "paragraph"  # what parts it from the one before
    pause: float | None = None  # before it, where the text asks for one


def split_text(text: str, language: str) -> tuple[list[Passage], float]:
    """The passages, which hold all of the text but its pauses; and the pause at its end."""
    passages: list[Passage] = []
    pause, wordless = None, ""
    for stretch, after in _between_pauses(text):
        for paragraph in _paragraphs(stretch):
            if not _count_words(paragraph):  # such as a row of stars
                wordless += f"{paragraph} "
                continue
            for index, sentence in enumerate(_sentences(wordless + paragraph, language)):
                opens: Break = "scene" if _SCENE_BREAK.search(wordless) else "paragraph"
                passages.append(Passage(sentence, "sentence" if index else opens, pause))
                pause, wordless = None, ""
        if after is not None:
            pause = (pause or 0) + after
    if wordless or not passages:
        last = passages.pop() if passages else Passage("")
        passages.append(dataclasses.replace(last, text=f"{last.text} {wordless}".strip()))
    return passages, pause or 0


def halve(passage: Passage) -> tuple[Passage, Passage] | None:
    """At the best place near its middle. None if it is one word."""
    text = passage.text
    masked, size = _masked(text), len(text)
    patterns = [(pattern, margin) for margin in (size / 6, 0) for pattern in _CUTS]
    for pattern, margin in (*patterns, *[(r"(?<!\0)", size / 6)] * (size > _LONGEST_WORD)):
        places = [m.end() for m in re.finditer(pattern, masked) if margin < m.end() < size - margin]
        for at in sorted(places, key=lambda at: abs(2 * at - size))[:3]:
            if _count_words(text[:at]) and _count_words(text[at:]):
                return _cut(passage, at, "sentence" if pattern == _CUTS[0] else "clause")
    return None


def cut_opening(passage: Passage, share: float) -> tuple[Passage, Passage] | None:
    """After the last clause that ends within that share of it, or else after its first clause."""
    text = passage.text
    places = [
        match.end()
        for match in re.finditer("|".join(_CUTS[:_CLAUSE_CUTS]), _masked(text))
        if min(map(_count_words, (text[: match.end()], text[match.end() :]))) >= _LEAST_CLAUSE
    ]
    if not places:
        return None
    at = max((at for at in places if at <= share * len(text)), default=places[0])
    return _cut(passage, at, "clause")


def _cut(passage: Passage, at: int, follows: Break) -> tuple[Passage, Passage]:
    first = dataclasses.replace(passage, text=passage.text[:at].strip())
    return first, Passage(passage.text[at:].strip(), follows)


def _between_pauses(text: str) -> Iterator[tuple[str, float | None]]:
    """Marks that directly follow a pause go with the words before it."""
    start = 0
    for match in re.finditer(
        f"(?P<pause>(?i:{markup.PAUSE.pattern}))(?P<marks>[,.?!;:…，。？！]*)", text
    ):
        yield text[start : match.start()] + match["marks"], markup.pause_seconds(match["pause"])
        start = match.end()
    yield text[start:], None


def _paragraphs(text: str) -> Iterator[str]:
    """An empty line ends one, and so does a short line that the next does not carry on."""
    for block in re.split(
        rf"(?>{_LINE_END})\s*?(?>{_LINE_END})\s*", re.sub("(?<!\r)\r++\n", "\n", text)
    ):
        lines = [line for line in map(str.strip, re.split(_LINE_END, block)) if line]
        start = 0
        for index, (line, following) in enumerate(zip(lines, [*lines[1:], ""], strict=False), 1):
            is_short = len(line) + len(UNSPACED.findall(line)) < _SHORT_LINE
            carries_on = following[:1].islower() or line[-1] in ",，、-"
            is_open = line.rfind("{") > line.rfind("}")
            if not following or (is_short and not carries_on and not is_open):
                yield "\n".join(lines[start:index])
                start = index


def _sentences(paragraph: str, language: str) -> list[str]:
    masked = _masked(paragraph).replace("\n", " ")
    ends = [found["end_index"] for found in sentencex.get_sentence_boundaries(language, masked)]
    sentences, start, counted, words = list[str](), 0, 0, 0
    for end in (_past_footnote(masked, end) for end in ends):
        words, counted = words + _count_words(paragraph[counted:end]), end
        is_short_form = _SHORT_FORM.search(masked[max(0, end - 14) : end])
        goes_on = masked[end : end + 9].lstrip()[:1].islower() and _QUOTE_ENDS.search(
            masked[max(0, end - 4) : end + 1]
        )
        if words >= _FEW_WORDS and not (is_short_form or goes_on):
            sentences.append(paragraph[start:end])
            start, words = end, 0
    if sentences and _count_words(paragraph[start:]) < _FEW_WORDS:
        sentences[-1] += paragraph[start:]
    else:
        sentences.append(paragraph[start:])
    return [sentence.strip() for sentence in sentences]


def _past_footnote(text: str, end: int) -> int:
    """Its mark would be read as a number at the start of the next sentence."""
    mark = _FOOTNOTE.match(text, end)
    return mark.end() if mark else end


def _masked(text: str) -> str:
    """With nothing to cut at inside markup, and nothing that is not valid Unicode."""
    text = re.sub("[\ud800-\udfff]", "\0", text)
    return markup.MARKUP.sub(lambda match: "\0" * len(match[0]), text)


def _count_words(text: str) -> int:
    """Two characters of an unspaced script count as one."""
    spaced, characters = UNSPACED.subn(" ", markup.plain(unformatted(text)))
    return len(re.findall(r"[^\W_]+(?:['’][^\W_]+)*", spaced)) + (characters + 1) // 2
