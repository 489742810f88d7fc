"""Hard but ordinary sentences, each with the words that a person would say."""

from pathlib import Path

import pytest

from maskgct_plugin.checkpoints.checkpoint import Checkpoint
from maskgct_plugin.text.splitting import split_text

pytestmark = pytest.mark.filterwarnings("ignore:pypinyin stands in", "error:.*left out")
_, *ROWS = Path(__file__).with_name("prose.tsv").read_text("utf-8").splitlines()


@pytest.fixture(scope="module")
def read(tiny_folder):
    return Checkpoint.open(tiny_folder).tokenizer.read


@pytest.mark.parametrize(("language", "written", "said"), [row.split("\t") for row in ROWS])
def test_prose_is_read_as_a_person_would(read, language, written, said):
    assert read(written, language).text == said


@pytest.mark.parametrize(
    "text",
    [
        "Then Mary I think was right, and Peter I saw later.",
        "The IT department wrote to the CEO of the US branch.",
        "Malcolm X wore an XL coat, and Li mixed the paint.",
        "The part I liked was too cool for the bookkeeper.",
    ],
)
def test_what_only_looks_like_a_numeral_or_a_shout_stays(read, text):
    assert read(text).text == text


@pytest.mark.parametrize(
    ("language", "text", "phones"),
    [("fr", "dit-elle", "ditɛl"), ("fr", "Allons-y", "alɔ̃zi"), ("en", "Shh, SIT", "ʃʃ,sɪt")],
)
def test_liaisons_and_interjections_get_their_phones(read, language, text, phones):
    assert "".join(read(text, language).phones) == phones


@pytest.mark.parametrize(
    "text",
    [
        "‘I wish we hadn’t come here at all!’ said the boy, as he sat down in the grass.",
        "In the end the letter reached Lieut. Hardy in his rooms by the harbour.",
    ],
)
def test_a_dialogue_tag_or_a_title_does_not_end_a_sentence(text):
    assert [passage.text for passage in split_text(text, "en")[0]] == [text]


def test_a_scene_break_is_a_longer_pause_and_captions_are_clean(nano, voice):
    text = "It **ends** here.[1]\n\nSo [it](a.html) does.\n\n* * *\n\nNow it starts."
    first, second, third = nano.synthesize(text, voice=voice, preset="fast").pieces
    assert [first.text, second.text, third.text] == [
        "It ends here.",
        "So it does.",
        "Now it starts.",
    ]
    assert third.start - second.end > second.start - first.end + 1
