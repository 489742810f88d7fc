"""A text as lines that fit the window. No weights are needed."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from maskgct_plugin import MaskGCTError
from maskgct_plugin.checkpoints.checkpoint import Checkpoint
from maskgct_plugin.synthesis.chunking import Chunker
from maskgct_plugin.synthesis.length import LengthPlanner, PromptInfo
from maskgct_plugin.synthesis.parsing import ParsedText
from maskgct_plugin.text import markup
from maskgct_plugin.text.splitting import halve, split_text

SENTENCE = "Dr. Lee paid 3.5 dollars for the bread that she had wanted all week."


def texts(text):
    return [passage.text for passage in split_text(text, "en")[0]]


def script(text, duration=None, model="nano", prompt_seconds=5, whole=False, **settings):
    checkpoint = Checkpoint.open(model)
    prompt = PromptInfo(checkpoint.tokenizer.read("a word or so " * prompt_seconds), prompt_seconds)
    preset = checkpoint.config.presets.resolve("paper" if whole else "studio").replace(**settings)
    chunker = Chunker(checkpoint.tokenizer, LengthPlanner(checkpoint), prompt, preset)
    return chunker.split(ParsedText.read(text, "en", checkpoint.tokenizer), duration)


def test_sentences_part_and_short_ones_join_a_neighbour():
    assert texts(f"{SENTENCE} {SENTENCE}") == [SENTENCE] * 2
    assert texts(f"It was late. {SENTENCE} Then she went home.") == [
        f"It was late. {SENTENCE} Then she went home."
    ]


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r", "\r\r\n", "\x0b"])
def test_a_heading_stands_alone_and_a_wrapped_line_goes_on(end):
    wrapped = f"It was the best of times, it was the worst of times, said{end}Charles to us."
    found = texts(f"Chapter One{end}{wrapped}{end}{end}* * *{end}{end}Yes.{end}")
    assert [" ".join(text.split()) for text in found] == [
        "Chapter One",
        " ".join(wrapped.split()),
        "* * * Yes.",
    ]


@pytest.mark.parametrize(
    "text", [SENTENCE[:-1] + ", and " + (SENTENCE[:-1] + " ") * 14, "one more word " * 70]
)
@pytest.mark.parametrize("prompt_seconds", [3, 19])
def test_a_run_on_text_is_cut_to_fit_but_not_inside_a_name_or_number(text, prompt_seconds):
    chunks = script(text, prompt_seconds=prompt_seconds)
    assert " ".join(chunk.passage.text for chunk in chunks) == text.strip()
    assert not any(re.search(r"(Dr\.|\d\.?)$", chunk.passage.text) for chunk in chunks)
    assert all(20 < chunk.phonemized.size < 20 * (30 - prompt_seconds) for chunk in chunks)


def test_four_hundred_chinese_characters(tiny_folder):
    text = "我们一起去公园看了3.5个小时" * 30
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("maskgct_plugin.text.chinese.lexicon.Lexicon._network", "not here")
        with pytest.warns(match="pypinyin"):
            chunks = script(text + "长", model=tiny_folder)
    assert "".join(chunk.passage.text for chunk in chunks) == text + "长" and len(chunks) > 4
    assert sum(chunk.phonemized.text.count("三点五") for chunk in chunks) == 30


def test_a_duration_holds_for_the_whole_at_one_pace():
    chunks = script(f"{SENTENCE}\n\n{SENTENCE} {{pause 1.5s}} {'word ' * 90}{{pause}}", 50.0001)
    assert sum(chunk.samples + sum(chunk.silence) for chunk in chunks) == 1_200_002
    assert (chunks[2].silence[0], chunks[-1].silence[1]) == (36_000, 12_000)
    paces = [chunk.phonemized.size / chunk.samples for chunk in chunks]
    assert max(paces) < 1.1 * min(paces)


def test_what_fits_stays_whole_where_that_is_asked():
    text = f"{SENTENCE} {SENTENCE}"
    assert [len(script(text)), len(script(text, 9)), len(script(text, whole=True))] == [2, 1, 1]


def test_limits_are_refused_quickly():
    for text, message in (
        ("a" * 4_000_001, "limit is 4,000,000"),
        ("Hi {pause 600}" * 150, "hours"),
    ):
        with pytest.raises(MaskGCTError, match=message):
            script(text)


_PIECES = [
    *'.,?!"。，\n *{}=',
    "word ",
    "Dr. ",
    "3.5",
    "你好",
    "\n\n",
    "{pause 1}",
    "{a=b. c}",
    "<tag>",
]
_TEXTS = st.text(st.characters()) | st.lists(st.sampled_from(_PIECES), max_size=80).map("".join)


@settings(max_examples=600, derandomize=True, deadline=None)
@given(_TEXTS)
def test_splitting_loses_and_repeats_nothing(text):
    def leaves(passage):
        halves = halve(passage)
        return [leaf for half in halves for leaf in leaves(half)] if halves else [passage]

    passages, closing = split_text(text, "en")
    passages = [leaf for passage in passages for leaf in leaves(passage)]
    kept = "".join(passage.text for passage in passages)
    assert "".join(kept.split()) == "".join(markup.PAUSE.sub("", text).split())
    assert closing + sum(p.pause or 0 for p in passages) == text.count("{pause 1}")


@pytest.mark.parametrize(
    ("text", "opening"),
    [
        (
            "Well, if it rains, as it may, we shall all stay indoors until the evening.",
            "Well, if it rains, as it may,",
        ),
        ("The old man who lived by the river had never once been seen in town.", "The old man"),
        ("Nobody in the whole of the valley had ever seen anything quite like it before.", None),
        ("If it rains, we stay in.", None),
    ],
)
def test_a_long_opening_is_cut_after_a_clause(text, opening):
    first, *rest = (chunk.passage.text for chunk in script(text, opening_seconds=3.5))
    assert first == (opening or text) and " ".join([first, *rest]) == text
