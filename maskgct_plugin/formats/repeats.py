"""Words that a subtitle file shows more than once, and that are said only the first time."""

import dataclasses
import itertools
from collections.abc import Sequence

from maskgct_plugin.formats.captions import Caption

_ROLL_SECONDS = 0.5  # a line that rolls up is off the screen for no longer than this
_SAME_TIME_SECONDS = 0.02


def drop_repeats(captions: Sequence[Caption]) -> list[Caption]:
    """In order of time. What is dropped is named in `left_out`."""
    ordered = sorted(captions, key=lambda caption: caption.start)
    return _unroll(ordered) or _merge_layers(ordered)


def _merge_layers(captions: list[Caption]) -> list[Caption]:
    """The same words at the same time, or straight on in other formatting, are one caption."""
    firsts: dict[object, int] = {}
    for index, caption in enumerate(captions):
        key = caption.speaker, caption.words, *{line.voice for line in caption.lines}
        first = captions[at := firsts.setdefault(key, index)]
        gap = caption.start - first.end
        is_restyled = gap <= _SAME_TIME_SECONDS and caption.raw != first.raw and " " in first.words
        is_layer = gap < -_SAME_TIME_SECONDS or caption.start == first.start
        if at < index and caption.lines and (is_layer or is_restyled):
            captions[at] = dataclasses.replace(first, end=max(first.end, caption.end))
            captions[index] = caption.without(len(caption.lines), "a repeat")
        else:
            firsts[key] = index
    return captions


def _unroll(captions: list[Caption]) -> list[Caption] | None:
    """None unless they roll, as YouTube's do: a cue opens with the last lines of the one before."""
    carried = [0, *itertools.starmap(_count_carried, itertools.pairwise(captions))]
    pairs = list(zip(captions, carried, strict=True))
    rolls = sum(0 < count < len(caption.lines) for caption, count in pairs)
    if not rolls or 2 * sum(map(bool, carried)) < len(captions) - 1:  # a line may be said twice
        return None
    return [caption.without(count, "a repeat") if count else caption for caption, count in pairs]


def _count_carried(earlier: Caption, later: Caption) -> int:
    if later.start - earlier.end > _ROLL_SECONDS:
        return 0
    old, new = ([line.text for line in caption.lines] for caption in (earlier, later))
    counts = range(min(len(old), len(new)), 0, -1)
    return next((count for count in counts if old[-count:] == new[:count]), 0)
