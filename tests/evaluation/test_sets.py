"""Reading test sets."""

from pathlib import Path

import pytest
import soundfile
from hypothesis import given, settings
from hypothesis import strategies as st

from maskgct_eval.testset import TestSet
from maskgct_plugin import MaskGCTError

SEEDTTS = 'a|Hi there.|p/10-1.wav|One, "two.\nb|Hi there.|p/10-2.wav|Café three.|b.wav\n'
PAIRS = '1-2-3\t3.3\t"Oh, no.\t1-2-4\t8.4\tMy Lord," said he.\n5-6-7\t3\tA.\t5-6-8\t4\t"B" c "d"\n'
SAVED = {
    "mark": lambda text: text.encode("utf-8-sig"),
    "no-break spaces": lambda text: text.replace("é t", "é\u00a0t").encode(),
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "blank rows": lambda text: ("\n \n" + text.replace("\n", "\n\n")).encode(),
    "no last line end": lambda text: text.rstrip().encode(),
    "utf-16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
}


@pytest.mark.parametrize("save", SAVED.values(), ids=SAVED)
@pytest.mark.parametrize(
    ("name", "text"), [("meta.lst", SEEDTTS), ("pairs.lst", PAIRS), ("text", "a One.\nb Café.\n")]
)
def test_a_list_reads_the_same_however_it_was_saved(tmp_path, name, text, save):
    path = tmp_path if name == "text" else tmp_path / name
    (tmp_path / name).write_text(text, encoding="utf-8")
    clean = TestSet.read(path, tmp_path)
    (tmp_path / name).write_bytes(save(text))
    assert TestSet.read(path, tmp_path) == clean and len(clean.items) == 2


def test_the_pair_list(tmp_path):
    (tmp_path / "LibriSpeech/test-clean").mkdir(parents=True)
    (tmp_path / "pairs.lst").write_text(PAIRS)
    found = TestSet.read(tmp_path / "pairs.lst")
    first, second = found.items
    assert (found.kind, first.id, first.speaker) == ("librispeech-pc", "1-2-4", "1")
    assert (first.prompt_text, second.text) == ('"Oh, no.', '"B" c "d"')
    assert first.reference == tmp_path / "LibriSpeech/test-clean/1/2/1-2-4.flac"


def test_seedtts_finds_real_recordings_speakers_and_the_language(tmp_path):
    (tmp_path / "wavs").mkdir()
    soundfile.write(tmp_path / "wavs/a.wav", [0.0], 16_000)
    (tmp_path / "meta.lst").write_text(SEEDTTS + "c|Hi.|p/voice.wav|Four.\n", encoding="utf-8")
    found = TestSet.read(tmp_path / "meta.lst")
    assert [i.reference for i in found.items] == [tmp_path / "wavs/a.wav", tmp_path / "b.wav", None]
    assert [i.speaker for i in found.items] == ["10", "10", "p/voice"]
    assert (found.kind, found.language) == ("seedtts", "en")
    (tmp_path / "meta.lst").write_text("a|你好。|p.wav|打开APP看看。\n", encoding="utf-8")
    assert TestSet.read(tmp_path).language == "zh"


def test_a_data_directory(tmp_path):
    files = {"text": "u Hi.\n", "wav.scp": "u a b.wav\n", "utt2spk": "u s\n", "utt2lang": "u DE\n"}
    for name, text in {**files, "meta.lst": "u|Said.|/p.wav|Hi.\n"}.items():
        (tmp_path / name).write_text(text)
    found = TestSet.read(tmp_path)
    (item,) = found.items
    assert (found.kind, found.language, item.speaker) == ("espnet", "de", "s")
    assert (item.reference, item.prompt, item.prompt_text) == (
        Path("a b.wav"),
        Path("/p.wav"),
        "Said.",
    )


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"l": "a|p.wav|Hi.|Text.\n"}, "line 1: its prompt_text is a file's name"),
        ({"l": PAIRS + "1-2-5\t3\tShort.\n"}, "line 3: expected six fields"),
        ({"l": PAIRS * 2}, "line 3: the id 1-2-4 is also at"),
        ({"l": "id,text,language\na,Hi,en\nb,Salut,fr\n"}, "mixes en and fr"),
        ({"l": "id,text\na,\n"}, "the item a has no text"),
        ({"text": "../a Hi.\n"}, "cannot be a file's name"),
        ({"text": "a Hi.\n", "wav.scp": "a cat a.wav |\n"}, "a: its command ended with status 1"),
        ({"text": "a Hi.\n", "wav.scp": "b b.wav\n"}, "lacks b"),
    ],
)
def test_a_bad_list_is_refused_by_its_cause(tmp_path, files, message):
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    with pytest.raises(MaskGCTError, match=message):
        TestSet.read(tmp_path / "l" if "l" in files else tmp_path, tmp_path)


@pytest.mark.filterwarnings("ignore:.*is not used")
@settings(max_examples=150, derandomize=True, deadline=None)
@given(
    st.lists(st.sampled_from(["1-2-3", "4.5", "\t", "\n", "|", '"', "Hi", "p.wav", "text", ","]))
)
def test_any_list_gives_items_or_a_clear_error(tmp_path_factory, pieces):
    path = tmp_path_factory.getbasetemp() / "any.lst"
    path.write_text("".join(pieces))
    try:
        items = TestSet.read(path, path.parent).items
    except MaskGCTError as error:
        assert str(path) in str(error)
    else:
        assert items and all(item.text and item.speaker for item in items)
