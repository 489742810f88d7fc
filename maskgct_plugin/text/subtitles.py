"""SRT, WebVTT and ASS, as words to be said. pysubs2 parses them."""

import html
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import Path

import pysubs2

from maskgct_plugin.errors import MaskGCTError, first_line, quoted
from maskgct_plugin.text import markup
from maskgct_plugin.text.files import read_text

_MAX_MEGABYTES = 16
_TIME = r"(?:\d{1,2}:)?\d{1,2}:\d{1,2}(?:[.,]\d{1,3})?"
_TIMING = re.compile(rf"\s*({_TIME})\s*-->\s*({_TIME})(?:\s.*)?")
_MEANT_AS_TIMING = re.compile(r"\s*\S*\d\s*:\s*\S+\s*(?:[-–—]+>|[-–—]+\s*\d+:\d+:)|.*-->\s*\d+:\d")
_ASS_EVENT = re.compile(r"Dialogue:[^,]*,\s*\d+:\d+:\d+\.\d+\s*,\s*\d+:\d+:\d+\.\d+\s*,")
_TAG = re.compile(
    r"</?(?:[ibus]|c|v|font|lang|ruby|span)(?:[ .][^<>]*)?>|<rt>.*?</rt>|<\d[\d:.]*>", re.I
)
_DESCRIPTION = re.compile(r"\([^()]*\)|\[[^][]*\]|（[^（）]*）|【[^【】]*】")
_LABEL = re.compile(r"\s*(?:\[([^][]{1,40})\]\s*:?|([^\W\d][\w .'-]{0,39})[:：](?!\d|//))\s*")


@dataclass(frozen=True)
class Cue:
    number: int  # its place in the file, from 1
    start: float
    end: float
    speaker: str
    text: str  # to be said; it may be empty
    left_out: str = ""  # descriptions of sounds


def read_cues(
    path: Path, language: str, encoding: str | None = None, speakers: Collection[str] = ()
) -> list[Cue]:
    """In order of time. `Name:` before a line is a label if it is in capitals or in `speakers`.

    A cue of several speakers becomes one for each, sharing its time by their words' length.
    """
    content = read_text(path, _MAX_MEGABYTES, language, encoding)
    lines = re.split(r"\r*\n|\r", content.replace("\ufeff", ""))
    is_ass = any(re.match(r"\[(Script Info|Events)\]", line, re.IGNORECASE) for line in lines)
    try:
        events = _ass_events(path, lines) if is_ass else _timed_events(path, lines)
    except (pysubs2.Pysubs2Error, ValueError, IndexError) as error:
        raise MaskGCTError(f"cannot read the subtitles {path}: {first_line(error)}") from error
    if not events:
        raise MaskGCTError(f"{path} has no cues: it must be SRT, WebVTT or ASS")
    known, cues = {name.casefold() for name in speakers}, []
    for number, event in enumerate(events, 1):
        turns = list(_turns(event, known, is_ass)) or [("", "", "")]
        total, start = sum(len(text) + 1 for _, text, _ in turns), event.start / 1000
        for speaker, text, left_out in turns:
            end = start + (event.end - event.start) / 1000 * (len(text) + 1) / total
            cues.append(Cue(number, start, round(end, 3), speaker, text, left_out))
            start = max(start, round(end, 3))
    return sorted(cues, key=lambda cue: cue.start)


def _ass_events(path: Path, lines: list[str]) -> list[pysubs2.SSAEvent]:
    for number, line in enumerate(lines, 1):
        if line.startswith("Dialogue:") and not _ASS_EVENT.match(line):
            raise MaskGCTError(f"{path}, line {number}: its times are broken: {quoted(line)}")
    events = pysubs2.SSAFile.from_string("\n".join(lines), "ass")
    return [event for event in events if event.is_text]


def _timed_events(path: Path, lines: list[str]) -> list[pysubs2.SSAEvent]:
    """pysubs2 takes a broken time, a note or a cue's name for words of the cue before."""
    is_vtt, blocks = "".join(lines).lstrip().startswith("WEBVTT"), list[list[str]]()
    is_open = False
    for number, line in enumerate(lines, 1):
        if timing := _TIMING.fullmatch(line):
            if blocks and not is_vtt:
                _drop_index(blocks[-1], str(len(blocks) + 1))
            blocks.append([" --> ".join(map(_in_full, timing.groups()))])
            is_open = True
        elif _MEANT_AS_TIMING.match(line):
            raise MaskGCTError(f"{path}, line {number}: its times are broken: {quoted(line)}")
        elif is_vtt and not line.strip():
            is_open = False
        elif is_open:
            blocks[-1].append(line)
    # The closing mark keeps a last line such as "1984" from being taken for an index.
    srt = "".join(
        "{}\n{}\0\n".format(timing, " \n".join(text).replace(":", "\1")) for timing, *text in blocks
    )
    events = list(pysubs2.SSAFile.from_string(srt, "srt", keep_html_tags=True))
    for event in events:
        event.text = event.text.replace("\0", "").replace("\1", ":")
    return events


def _drop_index(block: list[str], expected: str) -> None:
    """The number of the next cue, which may stand some empty lines above its times."""
    while len(block) > 1 and not block[-1].strip():
        block.pop()
    last = block[-1].strip()
    if len(block) > 2 and last.isdigit() and (last == expected or not block[-2].strip()):
        block.pop()


def _in_full(time: str) -> str:
    whole, _, fraction = time.replace(",", ".").partition(".")
    hours, minutes, seconds = ["0", *whole.split(":")][-3:]
    return f"{hours:0>2}:{minutes:0>2}:{seconds:0>2},{fraction:0<3}"


def _turns(
    event: pysubs2.SSAEvent, known: set[str], is_ass: bool
) -> Iterator[tuple[str, str, str]]:
    """Each speaker's label, words, and descriptions of sounds."""
    # Braces hold styles and, in ASS, comments; those that hold a pause or phones stay.
    styles = r"\{[^{}]*\}" if is_ass else r"\{\\[^{}]*\}"
    text = re.sub(
        styles,
        lambda m: m[0] * bool("\\" not in m[0] and markup.MARKUP.fullmatch(m[0])),
        event.text,
    )
    turns: list[list[str]] = []
    speaker = event.name.strip()
    for line in re.split(r"\\[Nn]|(?=<v[ .])", text.replace(r"\h", " ")):
        voice = re.match(r"<v(?:\.[^ >]*)? ([^>]+)>", line)
        line = re.sub(r"^\s*(?:[-–—](?!\d)|>>)\s*", "", html.unescape(_TAG.sub("", line)))
        label = _LABEL.match(line)
        name = (label[1] or label[2]).strip() if label else ""
        if label and (
            name.casefold() in known or (label[2] and name.isupper() and line[label.end() :])
        ):
            speaker, line = name, line[label.end() :]
        speaker = html.unescape(voice[1]).strip() if voice else speaker
        if line.strip():
            if not turns or turns[-1][0] != speaker:
                turns.append([speaker])
            turns[-1].append(line)
    for speaker, *parts in turns:
        whole = " ".join(" ".join(parts).split())
        said = " ".join(re.sub("[♪♫♬♩]", " ", _DESCRIPTION.sub(" ", whole)).split())
        if any(map(str.isalnum, markup.plain(said))):
            yield speaker, said, " ".join(_DESCRIPTION.findall(whole))
        else:
            yield speaker, "", whole
