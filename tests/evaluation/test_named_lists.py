"""The lists that are known by name, from corpora laid out like the real ones."""

import shutil
from collections import Counter

import pytest

from maskgct_eval.lists import open_list
from maskgct_plugin import MaskGCTError


def place(audio, path):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.symlink_to(audio)


def test_l2_arctic_gives_each_speaker_ten_sentences_and_another_as_prompt(prompt, tmp_path):
    for speaker in ("ABA", "ZHAA", "suitcase_corpus"):
        (tmp_path / speaker / "transcript").mkdir(parents=True)
        for number in range(30):
            place(prompt[0], tmp_path / speaker / f"wav/arctic_a{number:04}.wav")
            (tmp_path / speaker / f"transcript/arctic_a{number:04}.txt").write_text(
                f"Line {number}\n"
            )
    found = open_list(f"l2-arctic={tmp_path}")
    assert Counter(item.speaker for item in found.items) == {"ABA": 10, "ZHAA": 10}
    assert not {item.prompt for item in found.items} & {item.reference for item in found.items}
    assert all(
        i.prompt.parent == i.reference.parent and i.prompt_text == f"Line {int(i.prompt.stem[-4:])}"
        for i in found.items
    )
    assert (
        found.metrics == ["accent"]
        and found.fingerprint == open_list("L2-ARCTIC", tmp_path).fingerprint
    )


def test_esd_takes_a_prompt_of_the_same_emotion_in_any_encoding(prompt, tmp_path):
    for speaker, encoding, text in (
        ("0001", "gb2312", "今天天气很好。"),
        ("0011", "utf-16", "It’s so."),
        ("0012", "utf-8", "Yes."),
    ):
        lines = []
        for number in range(16):
            key, emotion = f"{speaker}_{number:06}", ("Angry", "Sad")[number % 2]
            place(prompt[0], tmp_path / speaker / emotion / "train" / f"{key}.wav")
            lines.append(f"{key}\t{text}\t{emotion} \r\n\r\n")
        (tmp_path / speaker / f"{speaker}.txt").write_bytes("".join(lines).encode(encoding))
    english, chinese = (open_list(f"esd-{language}={tmp_path}") for language in ("en", "zh"))
    assert Counter(item.text for item in english.items) == {"It’s so.": 10, "Yes.": 10}
    assert (
        Counter(item.text for item in chinese.items) == {"今天天气很好。": 10}
        and chinese.language == "zh"
    )
    assert all(
        i.prompt.parent == i.reference.parent and i.prompt != i.reference for i in english.items
    )


def test_the_hard_sentences_borrow_prompts_and_are_written_as_a_table(pairs, evaluate, tmp_path):
    found = open_list(f"hard-en={pairs}")
    assert Counter(item.id[:-2] for item in found.items) == dict.fromkeys(
        ("repeat", "twister", "word", "number"), 25
    )
    assert len({item.speaker for item in found.items[:3]}) == 3
    assert evaluate("list", "hard-en", "--corpus", pairs, "--out", tmp_path / "hard.csv")[0] == 0
    assert [
        (i.id, i.text, i.prompt, i.speaker) for i in open_list(tmp_path / "hard.csv").items
    ] == [(i.id, i.text, i.prompt, i.speaker) for i in found.items]


def test_seedtts_is_found_in_its_official_folder(prompt, tmp_path):
    (folder := tmp_path / "seedtts_testset/zh").mkdir(parents=True)
    shutil.copy(prompt[0], folder / "p.wav")
    (folder / "hardcase.lst").write_text("a|你好。|p.wav|再见。\n")
    found = open_list(f"seedtts-hard={tmp_path}")
    assert (found.name, found.kind, found.language, found.items[0].prompt) == (
        "SeedTTS hard",
        "seedtts",
        "zh",
        folder / "p.wav",
    )


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("seedtts", "one of librispeech-pc, seedtts-en"),
        ("l2-arctic", "l2-arctic=FOLDER needs"),
        ("esd-en=gone", "esd-en=FOLDER needs"),
        ("seedtts-hard", "needs the official"),
    ],
)
def test_a_list_that_cannot_be_had_says_what_it_needs(name, message):
    with pytest.raises(MaskGCTError, match=message):
        open_list(name)
