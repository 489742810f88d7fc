"""Hard but ordinary sentences, each with the words that a person would say."""

from pathlib import Path

import pytest

from maskgct_plugin.checkpoints.checkpoint import Checkpoint
from maskgct_plugin.text.english.heteronyms import respelled
from maskgct_plugin.text.languages import PUBLISHED, read_aloud
from maskgct_plugin.text.splitting import split_text

pytestmark = pytest.mark.filterwarnings("ignore:pypinyin stands in", "error:.*left out")
_, *ROWS = Path(__file__).with_name("prose.tsv").read_text("utf-8").splitlines()


@pytest.fixture(scope="module")
def read(tiny_folder):
    return Checkpoint.open(tiny_folder).tokenizer.read


@pytest.fixture(scope="module")
def read_with_polyphones(tmp_path_factory):
    """With no lexicon and no network, so that pypinyin reads every character."""
    folder = tmp_path_factory.mktemp("chinese")
    (folder / "chinese_lexicon.txt").write_text("我\two3\n", encoding="utf-8")
    (folder / "polychar.txt").write_text("长\n为\n", encoding="utf-8")
    return lambda text: read_aloud(text, "zh", PUBLISHED, files=folder.joinpath)[1]


@pytest.mark.parametrize(("language", "written", "said"), [row.split("\t") for row in ROWS])
def test_prose_is_read_as_a_person_would(read, language, written, said):
    words = read(written, language).text
    assert (respelled(words) if language == "en" else words) == said


@pytest.mark.parametrize(
    "text",
    [
        "Then Mary I think was right, and Peter I saw later.",
        "The IT department wrote to the CEO of the US branch.",
        "Malcolm X wore an XL coat, and Li mixed the paint.",
        "The part I liked was too cool for the bookkeeper.",
        "Did he read it, or was the use of it a lead to follow?",
        "She tied a bow on the wound and shed a tear.",
    ],
)
def test_what_only_looks_like_a_numeral_or_a_shout_stays(read, text):
    assert respelled(read(text).text) == text


def test_a_heteronym_keeps_its_spelling(read):
    phonemized = read("It is made of lead.")
    assert phonemized.text == "It is made of lead." and "lɛd" in "".join(phonemized.phones)


@pytest.mark.parametrize(
    ("language", "text", "phones"),
    [("fr", "dit-elle", "ditɛl"), ("fr", "Allons-y", "alɔ̃zi"), ("en", "Shh, SIT", "ʃʃ,sɪt")],
)
def test_liaisons_and_interjections_get_their_phones(read, language, text, phones):
    assert "".join(read(text, language).phones) == phones


@pytest.mark.parametrize(
    ("language", "text", "phones"),
    [
        ("en", "It is made of lead.", "lɛd"),
        ("en", "She took a bow.", "baʊ"),
        ("en", "She read it twice.", "ɹɛd"),
        ("en", "He wound the clock.", "waʊnd"),
        ("en", "Use a drill.", "juːz"),
        ("en", "Please record the result.", "ɹɪk"),
        ("en", "COVID spread.", "koʊvɪd"),
        ("de", "Die Aktien fielen.", "aktsjən"),
        ("de", "Der Autokonzern wuchs.", "tsɛɾn"),
        ("fr", "Est-ce le 18e ?", "ɛs_lə_dizyitjɛm"),
        ("fr", "Il partit pour Reims.", "ʁɛ̃s"),
    ],
)
def test_a_word_that_espeak_would_misread_gets_its_phones(language, text, phones):
    assert phones in "".join(read_aloud(text, language, PUBLISHED)[1])


@pytest.mark.parametrize(
    ("text", "same_sound"),
    [
        ("长按", "常按"),
        ("身高为三米", "身高围三米"),
        ("一点五", "衣点五"),
        ("三比一获胜", "三比衣获胜"),
    ],
)
def test_a_chinese_character_is_read_by_its_neighbours(read_with_polyphones, text, same_sound):
    assert read_with_polyphones(text) == read_with_polyphones(same_sound)


@pytest.mark.parametrize(
    "text",
    [
        "‘I wish we hadn’t come here at all!’ said the boy, as he sat down in the grass.",
        "In the end the letter reached Lieut. Hardy in his rooms by the harbour.",
    ],
)
def test_a_dialogue_tag_or_a_title_does_not_end_a_sentence(text):
    assert [passage.text for passage in split_text(text, "en")[0]] == [text]


def test_a_footnote_mark_between_sentences_is_not_said():
    passages, _ = split_text("He had been there since 1866.² The town knew nothing of it.", "en")
    assert read_aloud(passages[-1].text, "en")[0] == "The town knew nothing of it."


def test_a_scene_break_is_a_longer_pause_and_captions_are_clean(nano, voice):
    text = "It **ends** here.[1]\n\nSo [it](a.html) does.\n\n* * *\n\nNow it starts."
    first, second, third = nano.synthesize(text, voice=voice, preset="fast").pieces
    assert [first.text, second.text, third.text] == [
        "It ends here.",
        "So it does.",
        "Now it starts.",
    ]
    assert third.start - second.end > second.start - first.end + 1
