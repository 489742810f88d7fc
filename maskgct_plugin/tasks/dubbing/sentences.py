"""Which cues are synthesised as one, because a sentence spans them."""

import dataclasses
import re
from collections.abc import Iterator, Sequence

from maskgct_plugin.formats.subtitles import Cue
from maskgct_plugin.text import markup
from maskgct_plugin.text.english.words import TITLES
from maskgct_plugin.text.symbols import UNSPACED

_LONGEST_GAP_SECONDS = 0.75
_LONGEST_SECONDS = 12.0  # from the first cue's start to the last one's end
_MOST_DRIFT_SECONDS = 1.5  # by which a cue's words may come before its time
_CHARACTERS_PER_SECOND = 15.0  # one of Chinese or Japanese counts as three
_LEAST_SHARE_WITH_FULL_STOPS = 0.1  # with fewer, the lack of one says nothing

_CLOSERS = r"[\"'”’»“)」』）*\s]*$"
_FULL_STOP = re.compile(rf"(?<!\.)[.。]{_CLOSERS}")
_SENTENCE_END = re.compile(rf"[.?!…。？！—–-]{_CLOSERS}")
_TITLE = re.compile(rf"\b(?:{TITLES})\.$")
_DOTS = r"(?:\.\.\.|…)"


def group_sentences(cues: Sequence[Cue], speed: float = 1.0) -> Iterator[list[Cue]]:
    """The cues, which all have words, in runs that are each one utterance."""
    full_stops = sum(bool(_FULL_STOP.search(markup.plain(cue.text))) for cue in cues)
    is_punctuated = full_stops >= _LEAST_SHARE_WITH_FULL_STOPS * len(cues)
    group: list[Cue] = []
    for cue in cues:
        if group and not _belongs(cue, group, is_punctuated, speed):
            yield group
            group = []
        group.append(cue)
    if group:
        yield group


def join_cues(cues: Sequence[Cue]) -> Cue:
    """One cue with the time and the words of all, less the dots that only link two of them."""
    text = cues[0].text
    for cue in cues[1:]:
        if dots := re.match(rf"{_DOTS}\s*", cue.text):
            text = re.sub(rf"\s*{_DOTS}$", "", text)
        space = "" if UNSPACED.match(text[-1]) and UNSPACED.match(cue.text) else " "
        text += space + cue.text[dots.end() if dots else 0 :]
    return dataclasses.replace(cues[0], end=max(cue.end for cue in cues), text=text)


def _belongs(cue: Cue, group: Sequence[Cue], is_punctuated: bool, speed: float) -> bool:
    if cue.speaker.casefold() != group[-1].speaker.casefold():
        return False
    if cue.start == group[-1].start:  # one voice cannot say both at once
        return True
    whole = join_cues(group)
    words = markup.plain(whole.text)
    seconds = (len(words) + 2 * len(UNSPACED.findall(words))) / _CHARACTERS_PER_SECOND / speed
    return (
        is_punctuated
        and not cue.opens_turn
        and _goes_on(words, markup.plain(cue.text))
        and cue.start - whole.end <= _LONGEST_GAP_SECONDS
        and cue.end - whole.start <= _LONGEST_SECONDS
        and cue.start - (whole.start + seconds) <= _MOST_DRIFT_SECONDS
    )


def _goes_on(earlier: str, later: str) -> bool:
    if re.search(rf"{_DOTS}$", earlier):
        return later[:1].islower() or bool(re.match(_DOTS, later))
    return bool(_TITLE.search(earlier)) or not _SENTENCE_END.search(earlier)
