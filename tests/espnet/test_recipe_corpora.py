"""Each other recipe, on a small English corpus laid out like the real one."""

import functools
import hashlib
import http.server
import io
import json
import os
import shutil
import tarfile
import threading

import loopback_hub
import pytest
import recipes
import soundfile

from maskgct_plugin import MaskGCT, MaskGCTError
from maskgct_plugin.checkpoints.checkpoint import Checkpoint
from maskgct_plugin.data import librispeech
from maskgct_plugin.data.librispeech import read_part
from maskgct_plugin.formats.kaldi import read_table
from maskgct_plugin.formats.lists import read_list


def decoded(folder, name):
    return sorted(
        path.stem for path in (folder / "exp/default/decode_fast_seed0" / name).glob("wav/*.wav")
    )


def test_librispeech_prepares_the_corpus_and_decodes_the_pairs(clips, pairs, tmp_path):
    corpus = tmp_path / "corpus/LibriSpeech"
    recipes.write_librispeech(corpus / "train-clean-100", clips[:6])
    recipes.write_librispeech(corpus / "dev-clean", clips[6:])
    (corpus / "test-clean").symlink_to(pairs.with_name("test-clean"))
    lines = pairs.read_text().splitlines()[:2]
    (tmp_path / "pairs").write_text("\n".join([*lines, "1-2-3\t3\tGone.\t1-2-4\t4\tGone too."]))
    options = ["--corpus", "corpus", "--pairs", "pairs", "--train_parts", "train-clean-100"]

    recipes.run("librispeech", tmp_path, *options, "--stop_stage", 2)
    assert list(read_table(tmp_path / "data/train/text")) == [key for key, _, _ in clips[:6]]
    assert len(json.loads((tmp_path / "dump/dev/00000/source.json").read_text())["clips"]) == 3

    options += ["--download_model", "nano", "--preset", "fast", "--metrics", "none"]
    options += ["--asr", "openai/whisper-tiny", "--speaker", "none"]
    assert "2 of 3 items" in recipes.run("librispeech", tmp_path, *options).stdout
    assert decoded(tmp_path, "librispeech_pc") == sorted(line.split("\t")[3] for line in lines)
    assert next(tmp_path.glob("exp/*/*/*/failed.txt")).read_text() == "1-2-4\n"
    report = (tmp_path / "exp/default/RESULTS.md").read_text()
    assert "| nano | 2/3 |" in report and "Protocol f5-tts" in report


def test_seedtts_prepares_three_sets_and_decodes_english(prompt, tmp_path):
    for name in ("en/meta.lst", "zh/meta.lst", "zh/hardcase.lst"):
        path = tmp_path / "seedtts_testset" / name
        (path.parent / "prompt-wavs").mkdir(parents=True, exist_ok=True)
        shutil.copy(prompt[0], path.parent / "prompt-wavs/p.wav")
        path.write_text("".join(f"{key}|{prompt[1]}|prompt-wavs/p.wav|Hello.\n" for key in "ab"))
    options = ["--corpus", ".", "--pretrained", "nano", "--preset", "fast", "--inference_nj", 2]
    (tmp_path / "peers.yaml").write_text(
        "systems: {espeak: {kind: command, command: 'espeak-ng -w {out} --stdin'}}"
    )
    options += ["--asr", "openai/whisper-tiny", "--speaker", "none", "--peers", "peers.yaml"]
    options += ["--scoring_args", "--utmos none --metrics none"]
    recipes.run("seedtts", tmp_path, *options)
    assert "| espeak | 2/2 |" in (tmp_path / "exp/default/RESULTS.md").read_text()
    table = (tmp_path / "exp/default/table.md").read_text()
    assert "| nano | estimated | 0 | sha256:" in table and "preset.name=fast" in table
    assert "RTF↓" in table and "in batches (nano)" in table and "| espeak |" in table
    assert decoded(tmp_path, "en") == ["a", "b"]
    for name in ("zh", "hard"):
        assert (tmp_path / "data" / name / "language").read_text() == "zh\n"
        assert "zh/prompt-wavs/p.wav" in (tmp_path / "data" / name / "meta.lst").read_text()


def test_seedtts_downloads_itself(prompt, tmp_path, monkeypatch):
    """From a hub on loopback, with the layout of k2-fsa's copy."""
    with tarfile.open(tmp_path / "seedtts_testset.tar.gz", "w:gz") as tar:
        for name in ("en", "zh"):
            for file in ("prompt_wavs/p.wav", "ground_truth_wavs/a.wav"):
                tar.add(prompt[0], f"seedtts_testset/{name}/{file}")
            audio = f"download/tts_eval_datasets/seedtts_testset/{name}/prompt_wavs/p.wav"
            row = {"id": "a", "text": "Hello.", "ref_audio": audio, "ref_text": prompt[1]}
            (tmp_path / f"seedtts_test_{name}.jsonl").write_text(json.dumps(row) + "\n")
    for name in [name for name in os.environ if name.startswith("HF_")]:
        monkeypatch.delenv(name)
    with loopback_hub.Hub() as hub:
        threading.Thread(target=hub.serve_forever, daemon=True).start()
        monkeypatch.setenv("HF_ENDPOINT", hub.url)
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        failed = recipes.run("seedtts", tmp_path, "--stop_stage", 1, status=1).stderr
        assert "cannot download" in failed and "give --corpus" in failed
        names = [path.name for path in tmp_path.glob("seedtts_test*")]
        hub.add("datasets/k2-fsa/TTS_eval_datasets", tmp_path, names)
        assert "hard is not prepared" in recipes.run("seedtts", tmp_path, "--stop_stage", 1).stderr
        hub.shutdown()
    for name in ("en", "zh"):
        (item,) = read_list(tmp_path / "data" / name / "meta.lst")
        assert (item.text, item.prompt_text) == ("Hello.", prompt[1])
        assert item.prompt.is_file() and item.reference.is_file()


def test_emilia_trains_from_tar_shards_with_the_codecs_of_nanos_kind(clips, prompt, tmp_path):
    (folder := tmp_path / "corpus/Emilia/EN").mkdir(parents=True)
    for number in range(3):
        with tarfile.open(folder / f"EN-B{number:06}.tar", "w") as tar:
            for index, (_, audio, text) in enumerate(clips[3 * number : 3 * number + 3]):
                speaker, mp3 = f"EN_B{number:05}_S00000", io.BytesIO()
                key = f"{speaker}_W{index:06}"
                soundfile.write(mp3, *soundfile.read(audio), format="MP3")
                text = "" if key == "EN_B00000_S00000_W000001" else f" {text.capitalize()}!"
                record = {"id": key, "text": text, "speaker": speaker, "language": "en"}
                record["dnsmos"] = 3.0 if key == "EN_B00001_S00000_W000001" else 3.4
                for suffix, data in (
                    ("json", json.dumps(record).encode()),
                    ("mp3", mp3.getvalue()),
                ):
                    member = tarfile.TarInfo(f"{key}.{suffix}")
                    member.size = len(data)
                    tar.addfile(member, io.BytesIO(data))

    options = ["--corpus", "corpus", "--conf", "nano", "--ngpu", 0, "--nj", 1, "--codec_shards", 1]
    options += ["--preset", "fast", "--train_args", recipes.BRIEFLY, "--stop_stage", 13]
    options += ["--export_dtype", "float16"]
    shutil.copytree(folder, tmp_path / "corpus/Emilia-YODAS/EN")
    recipes.run("emilia", tmp_path, *options, "--subsets", "Emilia Emilia-YODAS", "--stop_stage", 1)
    assert len(read_table(tmp_path / "data/train/tars")) == 5

    printed = recipes.run("emilia", tmp_path, *options, "--min_dnsmos", 3.2).stderr
    assert "Emilia-YODAS is not used" in printed and "1 skipped, since it has no DNSMOS" in printed
    assert read_table(tmp_path / "dump/train/skipped_tokens.txt") == {
        "EN_B00000_S00000_W000001": "the text of EN_B00000_S00000_W000001 is empty",
        "EN_B00001_S00000_W000001": "it has no DNSMOS of 3.2 or more",
    }
    assert len(list(tmp_path.glob("dump/train/*/semantic.ark"))) == 2
    assert len(list(tmp_path.glob("dump/train/*/features.ark"))) == 1
    assert "!" in (tmp_path / "exp/default/text/tokens.txt").read_text().split()
    assert decoded(tmp_path, "dev") == [f"EN_B00002_S00000_W{index:06}" for index in range(3)]

    tts = MaskGCT.from_pretrained(tmp_path / "exp/default/export")
    shipped = Checkpoint.open("nano").config
    for part in ("semantic_codec", "acoustic_codec", "s2a", "student", "presets"):
        assert getattr(tts.checkpoint.config, part) == getattr(shipped, part)
    assert tts.encode(prompt[0]).semantic.unique().numel() > 5
    assert tts.synthesize("In the end.", *prompt, seed=0).audio.std() > 0


def test_librispeech_is_downloaded_and_checked(tmp_path, monkeypatch):
    (served := tmp_path / "served/resources/31").mkdir(parents=True)
    (tmp_path / "1-2.trans.txt").write_text("1-2-0 HELLO\n")
    with tarfile.open(served / "train-clean-5.tar.gz", "w:gz") as tar:
        tar.add(tmp_path / "1-2.trans.txt", "LibriSpeech/train-clean-5/1/2/1-2.trans.txt")
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path / "served")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        monkeypatch.setattr(librispeech, "OPENSLR", f"http://127.0.0.1:{server.server_port}")
        with pytest.raises(MaskGCTError, match=r"train-clean-5\.tar\.gz \(wrong checksum\)"):
            librispeech.find_part(librispeech.DOWNLOADS, "train-clean-5")
        checksum = hashlib.sha256((served / "train-clean-5.tar.gz").read_bytes()).hexdigest()
        monkeypatch.setitem(librispeech.PARTS, "train-clean-5", (31, checksum))
        part = librispeech.find_part(librispeech.DOWNLOADS, "train-clean-5")
        server.shutdown()
    assert [clip.text for clip in read_part(part)] == ["hello"]
