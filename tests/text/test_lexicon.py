import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from maskgct_plugin.checkpoints.checkpoint import Checkpoint
from maskgct_plugin.errors import FaultsError, MaskGCTError
from maskgct_plugin.formats.lexicon import use_lexicon
from maskgct_plugin.text.lexicon import Lexicon

ENTRIES = {
    "Hermione": "/h ɜː m aɪ ə n i/",
    "Keats": "kˈiːts",
    "λόγος": "logos",
    "US": "United States",
    "don": "dawn",
    "new": "old",
    "New York": "the city",
    "C++": "see plus plus",
    "银行": "yin2 hang2",
}


@pytest.mark.parametrize(
    ("text", "applied"),
    [
        ("HERMIONE, hermione", "{HERMIONE=h ɜː m aɪ ə n i}, hermione"),
        ("Hermione’s and Keats's", "{Hermione’s=h ɜː m aɪ ə n i z} and {Keats's=kˈiːts ɪ z}"),
        ("Λόγος.", "logos."),
        ("us in the US, not USA", "us in the United States, not USA"),
        ("Don, don't! Don's", "dawn, don't! dawn's"),
        ("New\nYork is New", "the city is old"),
        ("C++ and C", "see plus plus and C"),
        ("去银行了", "去{银行=yin2 hang2}了"),
        ("{new=n uː} <new> new", "{new=n uː} <new> old"),
    ],
)
def test_entries_match_whole_words(text, applied):
    assert Lexicon(ENTRIES).apply(text) == applied


@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.text("abc'’ ,.{}=\n", max_size=40))
def test_a_text_with_no_entry_is_left_as_it_is(text):
    assert Lexicon(ENTRIES).apply(text) == text


def said(tmp_path, content, encoding="utf-8"):
    (tmp_path / "words.txt").write_bytes(content.encode(encoding))
    tokenizer = Checkpoint.open("nano").tokenizer
    use_lexicon(tokenizer, tmp_path / "words.txt", "en")
    return "".join(tokenizer.read("SQL, Zoë").phones)


@pytest.mark.parametrize(
    ("content", "encoding"),
    [
        ("# Names\n\nSQL = sequel\nZoë = /z oʊ/\nSQL=sequel", "utf-8"),
        ("My book\r\nWord\tPronunciation\r\nSQL\tsequel\r\n\t\r\nZoë\tzoʊ\r\n", "utf-16"),
        ('My book;\n"word";"reading"\n"SQL";"sequel"\nZoë;zoh;\n', "cp1252"),
        ("sep=,\nnote,IPA,word\n,siːkwl,SQL\nchecked,zoʊ,Zoë", "utf-8"),
        ("sql,sequel\r{Zoë=z oʊ}", "utf-8-sig"),
    ],
)
def test_a_file_is_read_as_it_is_saved(content, encoding, tmp_path):
    assert said(tmp_path, content, encoding) == "siːkwl,zoʊ"


def test_every_bad_entry_is_named(tmp_path):
    with pytest.raises(FaultsError) as caught:
        said(tmp_path, "a = b\nalone\nx = /ʘ/\na = c\ny = привет\nz =\n")
    causes = "not of the form", "this model lacks", "line 1 reads", "not English", "not of the form"
    for number, (fault, cause) in enumerate(zip(caught.value.faults, causes, strict=True), 2):
        assert f"line {number}: " in fault and cause in fault
    with pytest.raises(MaskGCTError, match="has no entries"):
        said(tmp_path, "# Nothing yet\n")
