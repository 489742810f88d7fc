import re
import string
import warnings

import pytest
from golden import stand_in
from hypothesis import given, settings
from hypothesis import strategies as st

from maskgct_plugin import MaskGCTError, MaskGCTWarning
from maskgct_plugin.checkpoints.checkpoint import Checkpoint
from maskgct_plugin.text import espeak
from maskgct_plugin.text.bpe import Bpe
from maskgct_plugin.text.english.words import normalize
from maskgct_plugin.text.files import read_text
from maskgct_plugin.text.languages import front_end_for, read_aloud
from maskgct_plugin.text.tokenizer import Tokenizer, Vocabulary


def phones(text):
    return read_aloud(text, "en")[1]


def test_english_lines_give_the_originals_ids(tiny_folder):
    tokenizer = Checkpoint.open(tiny_folder).tokenizer
    lines = stand_in.rows("phones.jsonl")
    lines = [x for x in lines if x["language"] == "en" and x["exact"] and not x["upstream_fault"]]
    assert len(lines) == 96
    # espeak-ng 1.52 no longer tells the vowel of "four" from that of "for".
    merged = espeak.pronounce("four", "en-us") == [["f", "ɔːɹ"]]
    alike = {tokenizer.ids["oːɹ"]: tokenizer.ids["ɔːɹ"]} if merged else {}
    for line in lines:
        wanted = [alike.get(number, number) for number in line["ids"]]
        assert list(tokenizer.read(line["text"]).ids) == wanted, line["text"]


@pytest.mark.parametrize(
    ("written", "said"),
    [
        (
            "21 goats, 45,678 sheep",
            "twenty one goats, forty five thousand six hundred seventy eight sheep",
        ),
        ("We sold 1234 tickets", "We sold one thousand two hundred thirty four tickets"),
        ("In 1984 things changed", "In nineteen eighty four things changed"),
        ("1900, 1905, 2005", "nineteen hundred, nineteen oh five, two thousand five"),
        ("the 1990s and '80s", "the nineteen nineties and eighties"),
        ("0.05 and 3.141", "zero point zero five and three point one four one"),
        ("-5, -.5 and -4°C", "minus five, minus point five and minus four degrees Celsius"),
        ("2/3, 1½ and 24/7", "two thirds, one and a half and twenty four seven"),
        ("12/25/2023", "December twenty fifth, twenty twenty three"),
        ("25/12/2023", "December twenty fifth, twenty twenty three"),
        ("2024-03-07", "March seventh, twenty twenty four"),
        ("at 9:05, 10:00 or 6:30pm.", "at nine oh five, ten o'clock or six thirty P M."),
        ("555-0142", "five five five, zero one four two"),
        ("10-20 or 500-1000", "ten to twenty or five hundred to one thousand"),
        ("$5.5, $0.01, $3 million", "five dollars, fifty cents, one cent, three million dollars"),
        ("$5-$10", "five dollars to ten dollars"),
        ("€7 or 1€", "seven euros or one euro"),
        ("B12 is 6 ft, 1 kg", "B twelve is six feet, one kilogram"),
        ("007 came 21st", "zero zero seven came twenty first"),
        ("2 + 2 = 4 & so on", "two plus two equals four and so on"),
        ("anna@example.com", "anna at example dot com"),
        ("well-known and/or co-operative", "well known and or co operative"),
        ("He paused—then ran", "He paused, then ran"),
        ("Dr. Lee lives on Elm St.", "doctor Lee lives on Elm street."),
        ("On Main St. He left St. Paul", "On Main street. He left saint Paul"),
        ("rev up, e.g. now", "rev up, for example now"),
        ("the U.S. army", "the US army"),
        ("IT WAS GIVEN TO US", "it was given to us"),
        ("the dogs' bowls, called 'mine'", "the dogs bowls, called 'mine'"),
        ("first line\r\nsecond\u00a0li\u00adne", "first line second line"),
        ("cafe\u0301", "café"),
        ("Gate 42 opens in 1998.", "Gate forty two opens in nineteen ninety eight."),
        ("$3.50 for 1/2 kg", "three dollars, fifty cents for one half of a kilogram"),
        ("5 µm, 6 ㎡, № 4", "five micrometers, six square meters, number four"),
        ("2π or 3²", "two pi or three squared"),
        ("3 GHz for 1 hr", "three gigahertz for one hour"),
        ("Jan. 5, 2020 or 4 July", "January fifth, twenty twenty or the fourth of July"),
        ("+44 20 7946", "plus four four, two zero, seven nine four six"),
        ("at 1:02:03, by 3:1", "at one oh two and three seconds, by three to one"),
        ("see https://a.org/b-c/.", "see a dot org slash b dash c."),
        ("at www.bbc.co.uk, now", "at WWW dot bbc dot co dot UK, now"),
        ("Henry VIII in Chapter IV", "Henry the eighth in Chapter four"),
        ("To Henry I said no", "To Henry I said no"),
        ("the Part I like", "the Part I like"),
        ("After World War I, peace", "After World War one, peace"),
        ("No. 5, p. 12, by J. K. Lee", "number five, page twelve, by J K Lee"),
        ("He said IT IS US to the FBI", "He said it is us to the FBI"),
        ("## A • “big” exam-\nple™", "A big example"),
        ("non\x1estop hy\x1fphen\x0bnext", "non stop hyphen next"),
    ],
)
def test_text_is_read_as_a_person_would(written, said):
    assert normalize(written) == (said, "")


def test_an_apostrophe_stays_inside_its_word():
    assert phones("I don't") == ["aɪ", "_", "d", "oʊ", "n", "t"]
    assert phones("She’ll say it’s Tom’s") == phones("She'll say it's Tom's")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (" \n", "is empty"),
        ("...", "no word to say"),
        ("🙂", "no word to say"),
        ("Say Привет", "not English, 'Привет'; this model's languages: en"),
        ("a" * 10_001, "the limit is 10,000"),
    ],
)
def test_unspeakable_text_is_refused(text, message):
    with pytest.raises(MaskGCTError, match=message):
        phones(text)


def test_a_character_with_no_reading_is_reported():
    with pytest.warns(MaskGCTWarning, match="'🙂' in the text has no reading"):
        assert phones("Hi 🙂 there") == phones("Hi there")


def test_an_unknown_phone_is_split_or_aliased_or_reported():
    tokenizer = Tokenizer(Vocabulary(tokens=["t", "ɹ", "iː", "."], aliases={"!": "."}))
    assert tokenizer.read("tree!").phones == ("t", "ɹ", "iː", ".")
    with pytest.warns(MaskGCTWarning, match="no phone for 's'"):
        assert tokenizer.read("see").phones == ("iː",)


_TRICKY = st.lists(
    st.sampled_from([*"0123456789.,:/-$€%' ", "00", "19", "st", "pm", "kg", "Dr", "May ", "٣", "²"])
).map("".join)


@settings(max_examples=400, derandomize=True, deadline=None)
@given(st.text() | _TRICKY)
def test_any_text_gives_ids_or_one_clear_line(text):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", MaskGCTWarning)
        try:
            reading = Tokenizer(Vocabulary(tokens=[*string.ascii_lowercase, "_"])).read(text)
        except MaskGCTError as error:
            assert len(str(error).splitlines()) == 1
        else:
            assert reading.phone_count > 0
            assert not re.search(r"\d", reading.text)


@settings(max_examples=400, derandomize=True, deadline=None)
@given(_TRICKY)
def test_no_digit_or_sign_is_left_unread(text):
    assert normalize(text)[1] == ""


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize(
    "text", ["Hi.", "It’s", "It’s a café.\r\n", "“Good night,” she said.\n\nZoë left."]
)
def test_text_files_read_alike_in_every_encoding(tmp_path, text, encoding):
    (tmp_path / "text.txt").write_bytes(text.encode(encoding))
    assert read_text(tmp_path / "text.txt") == text


@pytest.mark.parametrize(
    ("language", "encoding", "text"),
    [
        ("zh", "gbk", "你好，世界。"),
        ("ja", "cp932", "東京駅はどこですか？"),
        ("ko", "cp949", "안녕하세요."),
        ("fr", "cp1252", "Été à Noël, ça va ?"),
    ],
)
def test_a_code_page_follows_the_language_and_is_never_guessed(tmp_path, language, encoding, text):
    (tmp_path / "text.txt").write_bytes(text.encode(encoding))
    assert read_text(tmp_path / "text.txt", language=language) == text
    with pytest.raises(MaskGCTError, match="give its --language"):
        read_text(tmp_path / "text.txt")


def test_valid_utf8_is_never_taken_for_a_code_page(tmp_path):
    text = "We'll go to the café, and then we will all come back again. " * 3 + "暗旧雹份"
    (tmp_path / "a.txt").write_text(text, encoding="utf-8")
    assert read_text(tmp_path / "a.txt") == text


@pytest.mark.parametrize("start", [b"PK\x03\x04", b"{\\rtf1 Hello}"])
def test_a_document_is_not_read_as_text(tmp_path, start):
    (tmp_path / "a.txt").write_bytes(start)
    with pytest.raises(MaskGCTError, match="save it as plain text"):
        read_text(tmp_path / "a.txt")


def test_phones_can_be_given_for_a_word(nano):
    read = nano.checkpoint.tokenizer.read
    for typed in ("ɹ ɛ d", "/ɹˈɛd/"):
        assert "".join(read(f"I {{read={typed}}} it.").phones) == "aɪ_ɹɛd_ɪt."
    with pytest.raises(MaskGCTError, match="given for 'read' hold 'q'"):
        read("I {read=q ɛ d} it.")


def test_a_tag_stands_before_each_word_until_the_next_tag():
    words, found = read_aloud("Oh <Happy> no, go<sad>so.", "en")
    assert words == "Oh <happy> no, go <sad> so."
    assert " ".join(found) == "oʊ _ <happy> n oʊ , <happy> ɡ oʊ _ <sad> s oʊ ."


def test_a_tag_that_the_model_lacks_is_refused_by_name():
    tokenizer = Tokenizer(Vocabulary(tokens=["n", "oʊ", "<sad>"]))
    reading = tokenizer.read("<sad> no")
    assert (reading.ids, reading.size) == ((2, 0, 1), 2)
    with pytest.raises(MaskGCTError, match="has the tag <glad>; this model's tags: <sad>"):
        tokenizer.read("<glad> no")


def test_another_language_is_read_only_by_a_model_that_has_it():
    languages = {"es": front_end_for("es")}
    with pytest.warns(MaskGCTWarning, match="🙂"):
        _, found = read_aloud("¿El niño, «2,5»? 🙂", "ES", languages)
    assert "".join(found) == "el_niɲo,dos_koma_θinko?"
    with pytest.raises(MaskGCTError, match="'en' is not supported; this model's languages: es"):
        read_aloud("Hello", "en", languages)


@pytest.mark.parametrize("language", ["yue", "xx", "../en"])
def test_a_language_with_no_front_end_cannot_be_learned(language):
    with pytest.raises(MaskGCTError, match=r"no front end|no language"):
        front_end_for(language)


@settings(derandomize=True, deadline=None, max_examples=50)
@given(st.lists(st.text("abc", min_size=1, max_size=8), min_size=1, max_size=8))
def test_bpe_pieces_spell_the_words_again(words):
    text = " ".join(words) + " a'b."
    bpe = Bpe.train([text], 12)
    pieces = bpe.to_symbols(text.upper())
    assert "".join(pieces) == text.replace(" ", "_").replace("'", "’")
    assert set(pieces) <= {*bpe.pieces, "_", "."} and len(bpe.pieces) <= 12
