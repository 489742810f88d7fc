"""Which events of an ASS file are shown but are not dialogue: drawings, karaoke and signs."""

import re
from collections.abc import Sequence

import pysubs2

_KARAOKE_TAG = re.compile(r"\\(?:k[fo]?|K)\d")
_KARAOKE_NAME = re.compile(r"\b(?:kara(?:oke)?|k?fx|romaji|kanji|songs?|lyrics?)\b")
_SONG_STYLE = re.compile(r"\b(?:op|ed|opening|ending)\b")
_SIGN_NAME = re.compile(
    r"\b(?:signs?|titles?|typeset(?:ting)?|ts|credits?|logo|banner|scroll|on ?screen)\b"
)
_PLACED = re.compile(r"\\(?:pos|move)\(")
_PUNCTUATED = re.compile(r"[.,?!…。，？！—-][\"'”’»」]*\s*$")


def find_typesetting(events: Sequence[pysubs2.SSAEvent]) -> list[str]:
    """For each event, what it is if it is not dialogue, and else an empty string."""
    kinds = [_kind(event) for event in events]
    if all(kinds):  # then its "karaoke" highlights the words as they are spoken, or the like
        return ["a drawing" * event.is_drawing for event in events]
    rest = [index for index, kind in enumerate(kinds) if not kind]
    placed = [index for index in rest if _PLACED.search(events[index].text)]
    if 2 * len(placed) <= len(rest):  # closed captions place every line
        for index in placed:
            kinds[index] = "" if _PUNCTUATED.search(events[index].plaintext) else "a sign"
    return kinds


def _kind(event: pysubs2.SSAEvent) -> str:
    style, name, effect = map(_words, (event.style, event.name, event.effect))
    if event.is_drawing:
        return "a drawing"
    # Ed may be a speaker with a style of his own.
    is_song = _SONG_STYLE.search(style) and event.style != "Ed"
    if is_song or _KARAOKE_TAG.search(event.text) or _KARAOKE_NAME.search(f"{style} {effect}"):
        return "karaoke"
    return "a sign" if _SIGN_NAME.search(f"{style} {effect}") or name in ("sign", "text") else ""


def _words(name: str) -> str:
    """`EpTitle_2` gives "ep title"."""
    return " ".join(re.findall("[A-Z]+(?![a-z])|[A-Z]?[a-z]+", name)).lower()
