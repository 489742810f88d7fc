"""Chinese, Japanese, Korean, French and German, against the original's recorded phones."""

import functools
import json
import shutil
import subprocess
import sys
import warnings

import numpy as np
import onnx
import pytest
import soundfile
from golden import stand_in
from hypothesis import given, settings
from hypothesis import strategies as st

from maskgct_plugin import MaskGCTError, MaskGCTWarning
from maskgct_plugin.checkpoints.checkpoint import Checkpoint
from maskgct_plugin.text.chinese import syllables

pytestmark = pytest.mark.filterwarnings("ignore:pypinyin stands in")

# Each line on which the original is at fault, with the words that a person would say.
RIGHT_WORDS = {
    "The dogs' bowls are empty.": "The dogs bowls are empty.",
    "She is a well-known writer.": "She is a well known writer.",
    "He paused—then ran.": "He paused, then ran.",
    "I counted 21 sheep and 99 goats.": "I counted twenty one sheep and ninety nine goats.",
    "We sold 1234 tickets.": "We sold one thousand two hundred thirty four tickets.",
    "The total is 45,678.": "The total is forty five thousand six hundred seventy eight.",
    "Pi is about 3.14159.": "Pi is about three point one four one five nine.",
    "The error was 0.05.": "The error was zero point zero five.",
    "It was -5 outside.": "It was minus five outside.",
    "Use 2/3 of the flour.": "Use two thirds of the flour.",
    "The meeting is on 12/25/2023.": (
        "The meeting is on December twenty fifth, twenty twenty three."
    ),
    "The release date is 2024-03-07.": "The release date is March seventh, twenty twenty four.",
    "We start at 9:05.": "We start at nine oh five.",
    "Music of the 1990s is back.": "Music of the nineteen nineties is back.",
    "Call 555-0100 today.": "Call five five five, zero one zero zero today.",
    "It costs $5.5 now.": "It costs five dollars, fifty cents now.",
    "They raised $3 million.": "They raised three million dollars.",
    "The book costs €7.": "The book costs seven euros.",
    "Salt & pepper, please.": "Salt and pepper, please.",
    "We know that 2 + 2 = 4.": "We know that two plus two equals four.",
    "Write to anna@example.com today.": "Write to anna at example dot com today.",
    "Choose tea and/or coffee.": "Choose tea and or coffee.",
    "IT WAS GIVEN TO US BY THE KING": "it was given to us by the king",
    "Mr. Smith is here.": "mister Smith is here.",
    "He lives on Main St and is 6 ft tall.": "He lives on Main street and is six feet tall.",
    "Please co-operate with us.": "Please co operate with us.",
    "Bring fruit, e.g. apples.": "Bring fruit, for example apples.",
    "first line\nsecond line": "first line second line",
    "12345": "twelve thousand three hundred forty five",
    "电话是13800138000。": "电话是幺三八零零幺三八零零零.",
    "二〇二四年": "二零二四年",
    "现在是10:30。": "现在是十点三十分.",
}
# Or with phones that it must hold.
RIGHT_PHONES = {
    "I don't know.": "d oʊ n t _ n oʊ",
    "It's John's book.": "ɪ ts _ dʒ ɑː n z _ b",
    "We'll see what they've done.": "ð eɪ v _ d",
    "I’m sure you’re right.": "aɪ m _ ʃ",
    "我的朋友在展览馆。": "ts`⁼ an↑ l an↑ k⁼ uan↓↑",
    "你去，我不": "uo↓↑ p⁼ u↓",
    "L'homme n'est pas là.": "l ɔ m _ n ɛ _ p a",
    "Un bon vin blanc.": "œ \u0303 _ b ɔ̃ _ v ɛ \u0303",
    "Il a payé 3,5 euros.": "t ʁ w a _ v i ʁ ɡ y l _ s ɛ \u0303 k",
    "Die Häuser sind schön.": "h ɔ ø z ɜ _ z ɪ n t _ ʃ ø ː n",
    "Das Pferd springt über den Zaun.": "p f eː ɾ t _ ʃ p ɾ ɪ ŋ t _ y ː b",
    "안녕하세요, 만나서 반갑습니다.": "s ʌ p ɐ n",
}


@pytest.fixture(scope="module")
def read(tiny_folder):
    return Checkpoint.open(tiny_folder).tokenizer.read


@pytest.fixture(scope="module")
def read_with_real_data(tiny_with_real_data):
    return Checkpoint.open(tiny_with_real_data).tokenizer.read


@pytest.fixture(scope="module")
def lines():
    return stand_in.rows("phones.jsonl")


@pytest.mark.parametrize(
    ("language", "count"), [("zh", 33), ("ja", 8), ("ko", 6), ("fr", 6), ("de", 6)]
)
def test_sound_lines_give_the_originals_ids(read, lines, language, count, request):
    read = request.getfixturevalue("read_with_real_data") if language == "zh" else read
    sound = [
        x for x in lines if x["language"] == language and x["exact"] and not x["upstream_fault"]
    ]
    assert len(sound) == count
    for line in sound:
        assert list(read(line["text"], language).ids) == line["ids"], line["text"]


@pytest.mark.filterwarnings("error:.*left out")
@pytest.mark.parametrize("reader", ["read", "read_with_real_data"])
def test_no_fault_of_the_original_is_copied(reader, lines, request):
    read = request.getfixturevalue(reader)
    faulty = {line["text"]: line["language"] for line in lines if line["upstream_fault"]}
    assert faulty.keys() == RIGHT_WORDS.keys() | RIGHT_PHONES.keys()
    for text, words in RIGHT_WORDS.items():
        assert read(text, faulty[text]) == read(words, faulty[text]), text
        assert read(text, faulty[text]).text == words
    for text, phones in RIGHT_PHONES.items():
        if faulty[text] == "en" or reader != "read":  # whose lexicon and token list are partial
            assert phones in " ".join(read(text, faulty[text]).phones)


def test_every_pinyin_syllable(tiny_folder):
    ids = Checkpoint.open(tiny_folder).tokenizer.ids
    rows = stand_in.rows("zh_syllables.jsonl")
    assert len(rows) == 429 * 5
    for row in rows:
        symbols = syllables.to_symbols(row["pinyin"])
        assert "|".join(symbols) == row["phones"]
        assert [ids[symbol] for symbol in symbols if symbol in ids] == row["ids"]


@pytest.mark.parametrize(
    ("language", "written", "said"),
    [
        ("en", "42", "forty two"),
        ("zh", "42", "四十二"),
        ("en", "房间42在3楼", "房间四十二在三楼"),
        ("zh_CN", "Gate 42", "Gate forty two"),
        ("zh", "涨了2.5%，$5.5，2个", "涨了百分之二点五,五点五美元,两个"),
        ("zh", "第2名在2月2日", "第二名在二月二日"),
        ("zh", "重5kg，-4°C", "重五千克,零下四摄氏度"),
        ("zh", "不不不——好", "不不不,好"),
        ("ja", "50%です。10:30に$5で", "五十パーセントです.十時三十分に五ドルで"),
        ("ko", "3개, 50%, 10:30, $3.5 PC", "세 개, 50 퍼센트, 열 시 30분, 3 점 5 달러 피씨"),
        ("fr", "Mme Roy, le 1er mai à 10h30", "madame Roy, le premier mai à 10 heures 30"),
        ("fr", "3,50 € le 25/12/2023, -4 °C", "3 euros 50 le 25 décembre 2023, moins 4 degrés"),
        ("de", "z.B. am 3. Mai um 10:30 Uhr", "zum Beispiel am dritten Mai um 10 Uhr 30"),
        (
            "de",
            "Dr. Ott lief 1990 5 km usw.",
            "Doktor Ott lief neunzehnhundertneunzig 5 Kilometer und so weiter.",
        ),
    ],
)
def test_text_is_read_as_a_person_would(read, language, written, said):
    assert read(written, language).text == said


@pytest.mark.parametrize("pinyin", ["yin2 xing2", "yin2xing2", "yín xíng"])
def test_pinyin_can_be_given(read, pinyin):
    assert " ".join(read(f"在{{银行={pinyin}}}里").phones) == "ts⁼ aɪ↓ in↑ ʃ iŋ↑ l i↓↑"
    with pytest.raises(MaskGCTError, match="'qwe2' is not a pinyin syllable"):
        read("{行=qwe2}")


def test_kana_can_be_given(read):
    assert read("{今日=こんにち}", "ja").phones == read("こんにち", "ja").phones


def test_another_script_is_refused_by_name(read, nano):
    with pytest.raises(MaskGCTError, match="for Japanese, give the language ja"):
        read("今日はいい天気")
    with pytest.raises(MaskGCTError, match="not trained on Chinese; this model's languages: en"):
        nano.checkpoint.tokenizer.read("Say 你好")
    with pytest.raises(MaskGCTError, match=r"'es' is not supported.*en, zh, ja, ko, fr, de"):
        read("Hola", "es")


@pytest.mark.parametrize(("language", "text"), [("zh", "好🙂"), ("ja", "はい🙂"), ("ko", "네 大")])
def test_what_has_no_reading_is_reported(read, language, text):
    with pytest.warns(MaskGCTWarning, match=f"'{text[-1]}' in the text has no reading"):
        read(text, language)


def test_polyphones_go_to_the_network_and_else_to_pypinyin(read, tiny_folder, tmp_path):
    with pytest.warns(MaskGCTWarning, match="pypinyin stands in"):
        assert read("我长", "zh").phones[-2:] in (("ts`ʰ", "ɑŋ↑"), ("ts`⁼", "ɑŋ↓↑"))

    # A network whose row j has a label for the token after it: the second only after 我.
    folder = shutil.copytree(tiny_folder, tmp_path / "model")
    table = onnx.numpy_helper.from_array(np.float32([[1, 0], [1, 0], [0, 1], [1, 0]]), "table")
    graph = onnx.helper.make_graph(
        [onnx.helper.make_node("Gather", ["table", "input_ids"], ["outputs"])],
        "polyphones",
        [onnx.helper.make_tensor_value_info("input_ids", onnx.TensorProto.INT32, [1, None])],
        [onnx.helper.make_tensor_value_info("outputs", onnx.TensorProto.FLOAT, [1, None, 2])],
        [table],
    )
    model = onnx.helper.make_model(
        graph, opset_imports=[onnx.helper.make_opsetid("", 13)], ir_version=8
    )
    onnx.save(model, folder / "poly_bert_model.onnx")
    (folder / "vocab.txt").write_text("[UNK]\n[CLS]\n我\n长\n", encoding="utf-8")
    (folder / "polydict.json").write_text(json.dumps({"1": "长{chang2}", "2": "长{zhang3}"}))
    with warnings.catch_warnings(action="error", category=MaskGCTWarning):
        phones = Checkpoint.open(folder).tokenizer.read("我长，长", "zh").phones
    assert phones[1:] == ("ts`⁼", "ɑŋ↓↑", ",", "ts`ʰ", "ɑŋ↑")


def test_a_prompt_in_one_language_paces_a_text_in_another(tiny, prompt):
    samples, rate = soundfile.read(prompt[0])
    chinese = tiny.voice((samples[: 3 * rate], rate), "今天早上的火车又晚点了")
    english = tiny.voice(*prompt)
    for voice in (chinese, english):
        assert 1 < tiny.synthesize("涨了2.5%", voice=voice, preset="fast").seconds < 3.5
        assert (
            1.5
            < tiny.synthesize(
                "It rose by two point five percent", voice=voice, preset="fast"
            ).seconds
            < 4
        )


def test_lengths_come_from_the_words_as_read_and_have_a_floor(tiny, prompt):
    samples, rate = soundfile.read(prompt[0])
    voice = tiny.voice((samples[: round(1.6 * rate)], rate), "打开APP看看")
    longer, shortest = (
        tiny.prepare(t, voice=voice).chunks[0].phonemized for t in ("涨了2.5%", "好。")
    )
    estimate = functools.partial(
        tiny.synthesizer.planner.estimate, tiny.synthesizer.requests.prompt_info(voice)
    )
    assert 2 < estimate(longer) < 3.5 and 0.6 < estimate(shortest) < 1.2


def test_only_the_language_in_use_is_loaded(tiny_folder):
    code = (
        "import sys; from maskgct_plugin.cli.main import main\n"
        "sys.modules['jieba'] = None\n"
        "main(['phonemize', 'Hello', '--model', sys.argv[1]])\n"
        "assert not {'pypinyin', 'wetext', 'pyopenjtalk'} & set(sys.modules)\n"
        "main(['phonemize', '\\u597d', '--model', sys.argv[1]])"
    )
    result = subprocess.run(
        [sys.executable, "-c", code, tiny_folder], capture_output=True, text=True
    )
    assert result.stderr.endswith("needs the package jieba: pip install '.[zh]'\n")


_PIECES = [
    *"一不儿长好第十はっー東ン안녕Aaé129.,:%-$€ {}=<>'\n",
    "{pause}",
    "kg",
    "M.",
    "am ",
    "h",
    "🙂",
]


@pytest.mark.filterwarnings("ignore::maskgct_plugin.MaskGCTWarning")
@pytest.mark.parametrize("language", ["en", "zh", "ja", "ko", "fr", "de"])
@settings(max_examples=200, derandomize=True, deadline=None)
@given(st.text(st.characters()) | st.lists(st.sampled_from(_PIECES)).map("".join))
def test_any_text_gives_ids_or_one_clear_line(read, language, text):
    try:
        assert read(text, language).phone_count > 0
    except MaskGCTError as error:
        assert len(str(error).splitlines()) == 1
