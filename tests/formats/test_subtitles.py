"""Subtitle files as editors write them."""

from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from maskgct_plugin import MaskGCTError
from maskgct_plugin.formats.subtitles import read_cues

INPUTS = Path(__file__).parents[1] / "inputs"
SRT = """1
00:00:01,000 --> 00:00:02,500
{\\an8}We'<i>ll go</i>
to the café &amp; back.

2

00:00:03,000 --> 00:00:04,000 X1:1
ANNA: 12:30:00,5 or 12:31:00,5

3
00:00:05,000 --> 00:00:06,000
(sighs) It was in
1984
"""
VTT = """WEBVTT

NOTE a remark

first
00:01.000 --> 00:02.500 align:start
We'<c.loud>ll go</c> to the<00:02.000> café &amp; back.

NOTE another

00:00:03.000 --> 00:00:04.000
<v.loud ANNA>12:30:00,5 or 12:31:00,5</v>

last
00:05.000 --> 00:06.000
(sighs) It was in 1984
"""
ASS = """[Script Info]
ScriptType: v4.00+

[Events]
Format: Layer, Start, End, Style, Name, MarginL, MarginR, MarginV, Effect, Text
Dialogue: 0,0:00:05.00,0:00:06.00,Default,,0,0,0,,(sighs) It was in\\h1984
Comment: 0,0:00:00.00,0:00:09.00,Default,,0,0,0,,Not said.
Dialogue: 0,0:00:01.00,0:00:02.50,Default,,0,0,0,,We'{\\i1}ll go{a remark}\\Nto the café & back.
Dialogue: 0,0:00:03.00,0:00:04.00,Default,ANNA,0,0,0,,12:30:00,5 or 12:31:00,5
"""
WANTED = [
    (1, 2.5, "", "We'll go to the café & back.", ""),
    (3, 4, "ANNA", "12:30:00,5 or 12:31:00,5", ""),
    (5, 6, "", "It was in 1984", "(sighs)"),
]


@pytest.fixture
def read(tmp_path):
    def read(content, *options, **named):
        (tmp_path / "a").write_bytes(content.encode() if isinstance(content, str) else content)
        cues = read_cues(tmp_path / "a", *(options or ["en"]), **named)
        return [(c.start, c.end, c.speaker, c.text, c.left_out) for c in cues]

    return read


def srt(*texts):
    return "".join(
        f"{n}\n00:00:0{n},000 --> 00:00:0{n + 1},000\n{t}\n\n" for n, t in enumerate(texts, 1)
    )


@pytest.mark.parametrize("content", [SRT, VTT, ASS], ids=["srt", "vtt", "ass"])
@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_every_form_gives_the_same_cues(read, content, end, encoding):
    assert read(content.replace("\n", end).encode(encoding), speakers=["Anna"]) == WANTED


def test_gbk_is_read_by_its_language_or_its_name(read):
    content = srt("今天天气很好，我们一起去公园散步吧。")
    assert (
        read(content.encode("gbk"), "zh")
        == read(content.encode("gbk"), "en", "gbk")
        == read(content)
    )


def test_what_cannot_be_said_is_kept_apart_and_what_only_looks_so_is_said(read):
    found = read(srt("", "(sighs)", "♪", "None", "1984", "♪ la la ♪", "[door] Hi {pause 1s}", "7"))
    assert [cue[3:] for cue in found] == [
        *[("", ""), ("", "(sighs)"), ("", "♪"), ("None", ""), ("1984", "")],
        *[("la la", ""), ("Hi {pause 1s}", "[door]"), ("7", "")],
    ]


def test_labels(read):
    content = srt("- TOM: Hello there\n- Anna: Hi there Tom", "Note: this stays", "[Anna] Yes")
    assert [cue[2:4] for cue in read(content, speakers=["anna"])] == [
        *[("TOM", "Hello there"), ("Anna", "Hi there Tom")],
        *[("", "Note: this stays"), ("Anna", "Yes")],
    ]
    assert [cue[:2] for cue in read(content, speakers=["anna"])[:2]] == [(1, 1.48), (1.48, 2)]


def test_an_index_with_no_empty_line_before_it_is_not_said(read):
    assert [cue[3] for cue in read(srt("One", "Two", "Three").replace("\n\n", "\n"))] == [
        "One",
        "Two",
        "Three",
    ]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (srt("A", "B").replace("00:00:03,000", "00:00:xx,000"), "line 6: its times are broken"),
        (srt("A", "B").replace("02,000 -->", "02,000 ->"), "line 6: its times are broken"),
        (srt("A", "B").replace("00:00:02,000 -->", "soon -->"), "line 6: its times are broken"),
        (ASS.replace("0:00:04.00", "four"), "line 9: its times are broken"),
        ("Just some words.", "has no cues"),
    ],
)
def test_a_broken_file_names_its_line(read, content, message):
    with pytest.raises(MaskGCTError, match=message):
        read(content)


_PIECES = [
    "1\n",
    "\n",
    "00:00:01,000 --> 00:00:02,000\n",
    "WEBVTT\n",
    "<v A>",
    "{",
    "}",
    "word",
    "(",
    ": ",
    "-->",
]


@settings(max_examples=200, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from([*_PIECES, *ASS.splitlines(True)])).map("".join))
def test_any_file_gives_cues_or_one_clear_line(tmp_path_factory, content):
    (path := tmp_path_factory.getbasetemp() / "any.srt").write_text(content, encoding="utf-8")
    try:
        starts = [cue.start for cue in read_cues(path, "en")]
    except MaskGCTError as error:
        assert len(str(error).splitlines()) == 1
    else:
        assert starts and starts == sorted(starts)


@pytest.mark.parametrize(
    ("name", "wanted"),
    [
        (
            "caps.srt",
            [
                *("I TOLD YOU ONCE: NEVER COME BACK.", "WARNING: do not open the door."),
                *("STEP 1: Open the lid.", "I have one word for the FBI: run."),
                "CHAPTER ONE: THE STORM",
            ],
        ),
        ("labels.srt", ["ONE THING: NEVER LOOK BACK.", "Stay where you are.", "Get down!", ""]),
        ("noblank.srt", ["Hello there.", "Bye now."]),
        ("emptycue.srt", ["", "Bye now."]),
    ],
)
def test_words_are_said_unless_something_shows_a_label_or_an_index(name, wanted):
    assert [cue.text for cue in read_cues(INPUTS / name, "en")] == wanted


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("badtime.srt", "line 6: its times are broken"),
        ("vttsep.vtt", "line 6: .* belongs to no cue"),
    ],
)
def test_times_are_never_said_and_text_never_dropped(name, message):
    with pytest.raises(MaskGCTError, match=message):
        read_cues(INPUTS / name, "en")


def test_youtubes_rolling_captions_are_said_once_at_their_first_time():
    cues = read_cues(INPUTS / "rolling.vtt", "en")
    assert [(cue.start, cue.text) for cue in cues if cue.text] == [
        (0.4, "today we are baking bread"),
        (2.6, "with flour and warm water"),
        (5, "so wash your hands first"),
    ]
    assert cues[1].left_out == cues[2].left_out == "today we are baking bread (a repeat)"


@pytest.mark.parametrize(
    ("texts", "said"),
    [
        (["a\xa0b", "a b\nc d", "c d\nc d", "c d\ne"], ["a b", "c d", "c d", "e"]),
        (["<u>Go</u> on", "Go <u>on</u>", "Go on", "Yes"], ["Go on", "", "", "Yes"]),
        (["<i>No!</i>", "No!", "Go on", "Go on"], ["No!", "No!", "Go on", "Go on"]),
        (["Hi.", "Run!", "Run!\nNow!", "Why?", "So."], ["Hi.", "Run!", "Run! Now!", "Why?", "So."]),
    ],
    ids=["rolling", "highlighted", "said again", "not rolling"],
)
def test_a_repeat_is_dropped_only_where_the_display_explains_it(read, texts, said):
    assert [cue[3] for cue in read(srt(*texts))] == said


def test_of_an_ass_file_the_dialogue_alone_is_said_and_once():
    assert [(c.line, c.text, c.left_out) for c in read_cues(INPUTS / "layers.ass", "en")] == [
        (12, "We should go home now.", ""),
        (13, "", "We should go home now. (a repeat)"),
        (14, "", "Bakery (a sign)"),
        (15, "", "a drawing"),
        (16, "", "la (karaoke)"),
        (17, "", "li (karaoke)"),
    ]


@pytest.mark.parametrize(
    ("events", "said"),
    [
        (["Default,Hi", "EpTitle,Dawn", "OP_en,We fly", "Subtitle,Bye"], ["Hi", "Bye"]),
        (["Ed,Hi", "Design,Bye", r"Default,{\k20}la"], ["Hi", "Bye"]),
        (["A,Hi", "A,Bye", r"A,{\pos(1,1)}Shop", r"A,{\pos(1,1)}Go!"], ["Hi", "Bye", "Go!"]),
        ([r"A,{\pos(1,1)}so we", r"A,{\pos(1,1)}went"], ["so we", "went"]),
        ([r"A,{\k20}so {\k20}we", r"A,{\k20}went"], ["so we", "went"]),
    ],
)
def test_signs_and_karaoke_are_told_from_dialogue_that_looks_like_them(read, events, said):
    lines = (
        f"Dialogue: 0,0:00:0{n}.00,0:00:0{n}.90,{event.replace(',', ',,0,0,0,,', 1)}\n"
        for n, event in enumerate(events)
    )
    assert [cue[3] for cue in read(ASS.split("Dialogue")[0] + "".join(lines)) if cue[3]] == said


def test_formatting_is_not_said(read):
    texts = "a<BR />b</br>c", '<font color="red"><em>a</em></font> b c', "{y:i}<p>a b</p><p>c</p>"
    assert [read(srt(text))[0][3] for text in texts] == ["a b c"] * 3
    assert read_cues(INPUTS / "br.srt", "en")[0].text == "First line second line"


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("Pay me (in cash) by Friday.", "Pay me (in cash) by Friday."),
        ("Pay me now (in cash).", "Pay me now (in cash)."),
        ("(And then he left.)", "(And then he left.)"),
        ("I *really* mean it.", "I *really* mean it."),
        ("I love *music*.", "I love *music*."),
        ("Well (laughs) maybe.", "Well maybe."),
        ("Stop. (glass breaks) Who is it?", "Stop. Who is it?"),
        ("NASA: The early years.", "NASA: The early years."),
    ],
)
def test_brackets_and_stars_hold_words_or_sounds(read, text, said):
    assert read(srt(text))[0][3] == said


def test_a_name_that_recurs_or_has_company_is_a_label(read):
    assert [cue[2] for cue in read(srt("ANNA: Hello.", "TOM: Hi.", "NOTE: It rains."))] == [
        "ANNA",
        "TOM",
        "",
    ]
    assert [cue[3] for cue in read(srt("ANNA: HELLO.", "ANNA: GOODBYE."))] == ["HELLO.", "GOODBYE."]
