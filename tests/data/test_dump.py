"""Shards: what is read into them, what is skipped, and when one is written again."""

import io
import json
import tarfile

import numpy as np
import pytest

from maskgct_plugin import MaskGCTError
from maskgct_plugin.data import splits
from maskgct_plugin.data.clip_folder import read_clip_folder
from maskgct_plugin.data.clips import read_tar
from maskgct_plugin.data.data_dir import read_data_dir, write_data_dir
from maskgct_plugin.data.dump import Dump, Shard, run_step
from maskgct_plugin.data.filters import Filters
from maskgct_plugin.formats.kaldi import read_table


def write_tar(path, files):
    with tarfile.open(path, "w") as tar:
        for name, content in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(content)
            tar.addfile(member, io.BytesIO(content))


def test_a_tar_gives_every_utterance_or_its_fault(tmp_path, prompt):
    audio, record = prompt[0].read_bytes(), json.dumps({"text": " Hi. ", "language": "EN"}).encode()
    files = {"a.json": record, "a.mp3": audio, "b.mp3": audio, "c.json": record}
    files |= {"d.mp3": audio, "d.json": b"[1]", "./e.flac": audio, "./e.json": record}
    write_tar(tmp_path / "x.tar", files)
    clips = list(read_tar(tmp_path / "x.tar", Filters()))
    assert [(clip.id, bool(clip.fault)) for clip in clips] == list(
        zip("abcde", [False, True, True, True, False], strict=True)
    )
    assert (clips[0].text, clips[0].language) == ("Hi.", "en")
    assert clips[0].recording().seconds > 5

    (tmp_path / "x.tar").write_bytes((tmp_path / "x.tar").read_bytes()[: len(audio) * 3 // 2])
    *whole, rest = read_tar(tmp_path / "x.tar", Filters())
    assert rest.id == "the_rest_of_x.tar" and "damaged" in rest.fault
    assert [clip.id for clip in whole] == ["a"]


def test_a_shard_is_written_again_only_if_cut_short_or_out_of_date(tmp_path):
    shard, calls = Shard(tmp_path), []

    def work(writer):
        calls.append(1)
        writer.add("a", 2, {"rows": np.full((2, 3), len(calls), np.int16)})
        if len(calls) == 1:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        run_step(shard, "step", "first", work)
    for stamp, expected in (("first", 2), ("first", 2), ("second", 3)):
        run_step(shard, "step", stamp, work)
        assert dict(shard.arrays("rows"))["a"].tolist() == [[expected] * 3] * 2
        assert list(shard.records("step")) == [{"id": "a", "frames": 2}]


def test_a_large_corpus_is_indexed_in_splits_that_hold_each_row_once(tmp_path, monkeypatch):
    monkeypatch.setattr(splits, "SPLIT_ROWS", 4)
    shards = [Shard(tmp_path / str(number)) for number in range(6)]
    for number, shard in enumerate(shards):

        def work(writer, number=number):
            for index in range(2 * (number > 0)):  # the first is empty
                writer.add(f"{number}-{index}", 1, {})

        run_step(shard, "step", "", work)

    def rows(_, shard):
        return ((record["id"], {"shape": 1}) for record in shard.records("step"))

    splits.write_splits(tmp_path / "out", {"train": shards, "dev": shards}, "step", rows, {})
    for name, count in (("train", 3), ("dev", 1)):
        folder = tmp_path / "out" / name / "shape"
        assert (folder / "num_splits").read_text() == f"{count}\n"
        keys = [key for path in folder.glob("split.*") for key in read_table(path)]
        assert sorted(keys) == [f"{number}-{index}" for number in range(1, 6) for index in (0, 1)]


@pytest.mark.parametrize(
    ("text", "language", "dnsmos", "cause"),
    [
        ("It cost 1000000, and the cat sat on the mat in the hall.", "en", 3.3, ""),
        ("Das Café schließt, nein, nein, nein.", "de", 3.2, ""),
        ("我用iPhone打电话。", "zh", 4, ""),
        ("ｺｰﾋｰを時々飲みます。", "ja", 4, ""),
        ("Fine.", "en", 3.1, "DNSMOS"),
        ("Fine.", "en", None, "DNSMOS"),
        ("He said ありがとう.", "en", 4, "script"),
        ("Это Russian.", "en", 4, "script"),
        ("All in English.", "zh", 4, "script"),
        ("我们去い了", "zh", 4, "script"),
        ("So thank you, Thank you. thank you, thank you, thank you", "en", 4, "five times"),
        ("对对对对对", "zh", 4, "five times"),
    ],
)
def test_filters_name_why_an_utterance_is_left_out(text, language, dnsmos, cause):
    fault = Filters(3.2, checks_text=True).fault(text, language, dnsmos)
    assert cause in fault and bool(fault) == bool(cause)
    assert not Filters().fault(text, language, dnsmos)


def test_a_newer_dump_is_refused(tmp_path):
    (tmp_path / "dump.json").write_text('{"format_version": 2}')
    with pytest.raises(MaskGCTError, match="upgrade"):
        Dump(tmp_path).shards("train")


def test_a_data_directory_loses_no_id(tmp_path):
    (tmp_path / "wav.scp").write_bytes(
        b"\xef\xbb\xbfa\tmy a.wav \r\n\r\nb sox b.wav - |\r\nd d.wav"
    )
    (tmp_path / "text").write_text("a Café.\nb Two.\nc Three.\n", encoding="utf-16")
    clips = read_data_dir(tmp_path, tmp_path)
    assert (clips[0].audio, clips[0].text) == ("my a.wav", "Café.")
    assert [(clip.id, bool(clip.fault), bool(clip.text)) for clip in clips[1:]] == [
        ("b", True, True),
        ("c", True, True),
        ("d", False, False),
    ]
    write_data_dir(tmp_path / "copy", clips)
    assert read_data_dir(tmp_path / "copy", tmp_path)[::3] == clips[::3]
    (tmp_path / "text").write_text("a One.\na Two.\n")
    with pytest.raises(MaskGCTError, match="line 2: the id a is there twice"):
        read_data_dir(tmp_path, tmp_path)


@pytest.mark.parametrize(
    "files",
    [
        {"wavs/One a.txt": "First,\r\nof all.\r\n", "wavs/two.lab": "Second."},
        {"metadata.csv": "One a|1st|First, of all.\ntwo|Second.\n"},
        {"metadata.csv": 'File name,Text\nwavs\\One a.WAV,"First, of all."\ntwo.mp3,Second.'},
        {"Metadata.TSV": "My clips\n\ntext\taudio\nFirst, of all.\tone a.wav\nSecond.\twavs/two\n"},
    ],
)
def test_a_folder_of_clips_reads_the_same_in_each_layout(tmp_path, files):
    (tmp_path / "wavs").mkdir()
    others = dict.fromkeys(["wavs/One a.WAV", "wavs/two.mp3", "wavs/x.m4a", "wavs/._two.mp3"], "")
    for name, content in (files | others).items():
        (tmp_path / name).write_text(content)
    assert [(clip.id, clip.text) for clip in read_clip_folder(tmp_path)] == [
        ("wavs-One_a", "First, of all."),
        ("wavs-two", "Second."),
        ("wavs-x", ""),
    ]
