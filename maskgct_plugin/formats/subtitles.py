"""SRT, WebVTT and ASS, as words to be spoken. pysubs2 parses them."""

import html
import itertools
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import Path

import pysubs2

from maskgct_plugin.errors import MaskGCTError, first_line, quoted
from maskgct_plugin.formats import captions
from maskgct_plugin.formats.captions import Caption, Line, Turn
from maskgct_plugin.formats.repeats import drop_repeats
from maskgct_plugin.formats.typesetting import find_typesetting
from maskgct_plugin.text import markup
from maskgct_plugin.text.files import read_text, split_lines

_MAX_MEGABYTES = 16
_TIME = r"(?:\d{1,2}:)?\d{1,2}:\d{1,2}(?:[.,]\d{1,3})?"
_TIMING = re.compile(rf"\s*({_TIME})\s*-->\s*({_TIME})(?:\s.*)?")
_MEANT_AS_TIMING = re.compile(
    r"\s*+(?:\d\d?:\d\d:\d\d[.,:]\d\d\d\b|(?:\d\d?:)?\d\d:\d\d[.,]\d\d\d\W+\d\d?:"
    r"|\S{0,12}\d\s*+:\s*+\S{1,20}(?:\s++>|\s*+[-–—=]+(?:>|\s*\d+:\d+:)))|.*-->\s*+\d+:\d"
)
_VTT_BLOCK = re.compile(r"(?:NOTE|STYLE|REGION)\b")
_ASS_EVENT = re.compile(r"Dialogue:[^,]*,\s*\d+:\d+:\d+\.\d+\s*,\s*\d+:\d+:\d+\.\d+\s*,")
_TAG = re.compile(
    r"</?(?:[ibuscvp]|em|strong|font|lang|ruby|span|div|center|small|big|sub|sup)(?:[ .][^<>]*)?>"
    r"|<(r[tp])>.*?</\1>|<\d[\d:.]*>",
    re.IGNORECASE,
)
_LINE_BREAK = re.compile(r"\\[Nn]|(?i:</?br\s*/?>|</(?:p|div)>)|(?=<v[ .])")


@dataclass(frozen=True)
class Cue:
    number: int  # its place in the file, from 1
    start: float
    end: float
    speaker: str
    text: str  # to be spoken; it may be empty
    left_out: str = ""  # descriptions of sounds, signs, karaoke and repeats
    is_label_guessed: bool = False  # from the look of the text, and so not spoken
    opens_turn: bool = False  # a dash or ">>" shows that another speaker begins
    line: int = 0  # of the file, where its text begins


def read_cues(
    path: Path, language: str, encoding: str | None = None, speakers: Collection[str] = ()
) -> list[Cue]:
    """In order of time. `Name:` before a line is a label if it is in `speakers`, or looks like one.

    A cue of several speakers becomes one for each, sharing its time by their words' length.
    """
    content = read_text(path, _MAX_MEGABYTES, language, encoding)
    lines = split_lines(content.replace("\ufeff", ""))
    is_ass = any(re.match(r"\[(Script Info|Events)\]", line, re.IGNORECASE) for line in lines)
    try:
        found = _read_ass(path, lines) if is_ass else _read_timed(path, lines)
    except (pysubs2.Pysubs2Error, ValueError, IndexError) as error:
        raise MaskGCTError(f"cannot read the subtitles {path}: {first_line(error)}") from error
    if not found:
        raise MaskGCTError(f"{path} has no cues: it must be SRT, WebVTT or ASS")
    found, known = drop_repeats(found), {name.casefold() for name in speakers}
    labels = captions.find_labels((caption.lines for caption in found), known)
    cues = (cue for caption in found for cue in _split_turns(caption, known, labels))
    return sorted(cues, key=lambda cue: cue.start)


def _split_turns(caption: Caption, known: set[str], labels: set[str]) -> Iterator[Cue]:
    turns = [*captions.turns(caption.lines, caption.speaker, known, labels)] or [Turn("", "", "")]
    total, start = sum(len(turn.text) + 1 for turn in turns), caption.start
    for index, turn in enumerate(turns):
        end = round(start + (caption.end - caption.start) * (len(turn.text) + 1) / total, 3)
        left_out = f"{'' if index else caption.left_out} {turn.left_out}".strip()
        words = turn.speaker, turn.text, left_out, turn.is_guessed, turn.opens_turn
        yield Cue(caption.number, start, end, *words, caption.line)
        start = max(start, end)


def _captions(events: list[pysubs2.SSAEvent], places: list[int], is_ass: bool) -> Iterator[Caption]:
    for number, (event, line) in enumerate(zip(events, places, strict=True), 1):
        times, raw = (event.start / 1000, event.end / 1000), event.text.replace(r"\N", " ").strip()
        yield Caption(number, line, *times, event.name.strip(), raw, _lines(event, is_ass))


def _read_ass(path: Path, lines: list[str]) -> list[Caption]:
    places = [n for n, line in enumerate(lines, 1) if line.lstrip().startswith("Dialogue:")]
    for number in places:
        if not _ASS_EVENT.match(line := lines[number - 1].lstrip()):
            raise MaskGCTError(f"{path}, line {number}: its times are broken: {quoted(line)}")
    events = [e for e in pysubs2.SSAFile.from_string("\n".join(lines), "ass") if not e.is_comment]
    return [
        caption.without(len(caption.lines), kind) if kind else caption
        for caption, kind in zip(
            _captions(events, places, is_ass=True), find_typesetting(events), strict=True
        )
    ]


def _read_timed(path: Path, lines: list[str]) -> list[Caption]:
    """pysubs2 takes a broken time, a note or a cue's name for words of the cue before."""
    is_vtt, blocks = "".join(lines).lstrip().startswith("WEBVTT"), list[list[str]]()
    is_open = is_remark = is_numbered = False
    places = []
    for number, (line, following) in enumerate(itertools.pairwise([*lines, ""]), 1):
        if timing := _TIMING.fullmatch(line):
            if blocks:
                _drop_index(blocks[-1], str(len(blocks) + 1), is_numbered, is_open)
            else:
                is_numbered = "".join(lines[max(0, number - 4) : number - 1]).strip()[-1:].isdigit()
            blocks.append([" --> ".join(map(_in_full, timing.groups()))])
            places.append(number + 1)
            is_open, is_remark = True, False
        elif _MEANT_AS_TIMING.match(line) and not is_remark:
            raise MaskGCTError(f"{path}, line {number}: its times are broken: {quoted(line)}")
        elif is_vtt and not line.strip():
            # YouTube begins a cue with a line of one space.
            is_open, is_remark = bool(is_open and line and len(blocks[-1]) == 1), False
        elif is_open:
            if _lacks_times(blocks, line, following):
                raise MaskGCTError(f"{path}, line {number}: the cue {line.strip()} has no times")
            blocks[-1].append(line)
        elif is_remark or _VTT_BLOCK.match(line):
            is_remark = True
        elif blocks and "-->" not in following:  # else it is the next cue's name
            raise MaskGCTError(
                f"{path}, line {number}: {quoted(line)} belongs to no cue, "
                "since an empty line ends one"
            )
    # The closing mark keeps a last line such as "1984" from being taken for an index.
    srt = "".join(
        "{}\n{}\0\n".format(timing, " \n".join(text).replace(":", "\1")) for timing, *text in blocks
    )
    events = list(pysubs2.SSAFile.from_string(srt, "srt", keep_html_tags=True))
    for event in events:
        event.text = event.text.replace("\0", "").replace("\1", ":")
    return list(_captions(events, places, is_ass=False))


def _lacks_times(blocks: list[list[str]], line: str, following: str) -> bool:
    """Whether `line` is the next cue's number, with words and not times after it."""
    is_next = line.strip() == str(len(blocks) + 1) and not blocks[-1][-1].strip()
    return (
        is_next and len(blocks[-1]) > 2 and following.strip()[:1].isalpha() and ">" not in following
    )


def _drop_index(block: list[str], expected: str, is_numbered: bool, is_open: bool) -> None:
    """The number of the next cue: right above its times, as players take it, or a little higher."""
    is_adjacent = bool(block[-1].strip())
    while len(block) > 1 and not block[-1].strip():
        block.pop()
    last = block[-1].strip()
    if is_open and last.isdigit():
        is_apart = len(block) > 2 and (last == expected or not block[-2].strip())
        if is_apart or (is_adjacent and is_numbered):
            block.pop()


def _in_full(time: str) -> str:
    whole, _, fraction = time.replace(",", ".").partition(".")
    hours, minutes, seconds = ["0", *whole.split(":")][-3:]
    return f"{hours:0>2}:{minutes:0>2}:{seconds:0>2},{fraction:0<3}"


def _lines(event: pysubs2.SSAEvent, is_ass: bool) -> list[Line]:
    """With no formatting."""
    if is_ass and event.is_drawing:
        return []
    # Braces hold styles and, in ASS, comments; those that hold a pause or phones stay.
    styles = r"\{[^{}]*\}" if is_ass else r"\{(?:\\|[A-Za-z]:)[^{}]*\}"
    text = re.sub(
        styles,
        lambda m: m[0] * bool("\\" not in m[0] and markup.MARKUP.fullmatch(m[0])),
        event.text,
    )
    lines = []
    for line in _LINE_BREAK.split(text.replace(r"\h", " ")):
        voice = re.match(r"<v(?:\.[^ >]*)? ([^>]+)>", line)
        if (plain := " ".join(html.unescape(_TAG.sub("", line)).split())) or voice:
            lines.append(Line(plain, html.unescape(voice[1]).strip() if voice else None))
    return lines
