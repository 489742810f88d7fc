"""`score` and `compare` with a real recogniser and speaker model, and the page in Chromium."""

import csv
import json
import re
import shutil
import subprocess
from types import SimpleNamespace

import pytest
import soundfile

from maskgct_eval.cli.main import main
from maskgct_eval.metrics.resemblyzer import Resemblyzer
from maskgct_eval.report.comparison import Comparison
from maskgct_eval.report.paper import PaperTable
from maskgct_eval.results import Model, Results
from maskgct_eval.scorers.asr import Whisper
from maskgct_eval.testset import TestSet

JUDGES = ["--asr", "openai/whisper-tiny", "--speaker", "resemblyzer", "--metrics", "none"]
MARKUP = '=1+1 <img src=x onerror="alert(1)"> \\input{x} 5% & $y$ | *z*'
VOICES = {"a": "en-us", "b": "en-us", "c": "en-us+f3", "d": "en-us+f3"}
TEXTS = {
    "a": "Good morning to you.",
    "b": "It is a nice day.",
    "c": MARKUP,
    "d": "Thank you very much.",
}


def say(path, text, voice="en-us"):
    path.parent.mkdir(exist_ok=True)
    subprocess.run(["espeak-ng", "-v", voice, "-s", "140", "-w", path, "--", text], check=True)


@pytest.fixture(scope="module")
def scored(tmp_path_factory):
    """`good` repeats the real recordings. `bad` has one wrong, one damaged and one missing."""
    folder = tmp_path_factory.mktemp("scored")
    for key, voice in VOICES.items():
        say(folder / f"wavs/{key}.wav", "One plus one." if key == "c" else TEXTS[key], voice)
        say(folder / f"prompts/{voice}.wav", "This is how I sound when I speak.", voice)
    rows = [f"{k}\t{TEXTS[k]}\tprompts/{voice}.wav\tSaid.\n" for k, voice in VOICES.items()]
    (folder / "list.tsv").write_text("id\ttext\tprompt\tprompt_text\n" + "".join(rows))
    shutil.copytree(folder / "wavs", folder / "good")
    shutil.copytree(folder / "prompts", folder / "good/codec_prompts")
    shutil.copy(folder / "prompts/en-us.wav", folder / "good/codec_prompts/a.wav")
    say(folder / "bad/a.wav", "Good morning to you and to everyone.", "en-us+f3")
    (folder / "bad/b.wav").write_bytes(b"not audio")
    shutil.copy(folder / "wavs/c.wav", folder / "bad")
    options = [*JUDGES, "--protocol", "seedtts-en", "--cache", folder / "cache"]
    for name, more in (("good", ["--lengths", "true", "--seed", 3]), ("bad", ["--name", MARKUP])):
        command = ["score", folder / "list.tsv", folder / name, "--out", folder / f"{name}-out"]
        assert main(list(map(str, [*command, *options, *more]))) == 0
    results = {
        n: json.loads((folder / f"{n}-out/results.json").read_text()) for n in ("good", "bad")
    }
    return SimpleNamespace(folder=folder, options=options, **results)


def test_missing_outputs_count_as_wrong_and_are_listed(scored):
    bad = scored.bad
    assert (bad["expected"], bad["scored"], bad["missing"]) == (4, 2, ["b", "d"])
    for row in bad["items"][1::2]:
        assert row["deletions"] == row["units"] and row["scores"] == {
            **{"wer": 100, "resemblyzer": 0, "over_50": 100},
            **{"substitution_rate": 0, "deletion_rate": 100, "insertion_rate": 0},
        }
        assert f"{row['id']}.wav" in row["fault"] and str(scored.folder) not in row["fault"]
    assert "2 of 4 outputs are missing" in bad["notes"][0]


def test_both_averages_follow_from_the_rows(scored):
    rows, metrics = scored.bad["items"], scored.bad["metrics"]
    wrong = [row["substitutions"] + row["deletions"] + row["insertions"] for row in rows]
    words = [row["units"] for row in rows]
    assert metrics["wer_pooled"]["value"] == pytest.approx(100 * sum(wrong) / sum(words))
    rates = [100 * w / n for w, n in zip(wrong, words, strict=True)]
    assert metrics["wer"] == metrics["wer_mean"] != metrics["wer_pooled"]
    assert metrics["wer"]["value"] == pytest.approx(sum(rates) / 4)
    kinds = [metrics[f"{kind}_rate"]["value"] for kind in ("substitution", "deletion", "insertion")]
    assert sum(kinds) == pytest.approx(metrics["wer"]["value"]) and min(kinds[1:]) > 0
    assert metrics["over_50"]["value"] == 25 * sum(rate > 50 for rate in rates) >= 50
    assert all(m["low"] <= m["value"] <= m["high"] for m in metrics.values())


def test_the_results_say_how_they_were_made(scored):
    good = scored.good
    assert (good["system"]["lengths"], good["system"]["seeds"]) == ("true", [3])
    assert scored.bad["system"]["lengths"] == "not stated"
    assert "openai/whisper-tiny, not openai/whisper-large-v3" in good["protocol"]["departures"][0]
    assert len(good["models"]["recogniser"]["revision"]) == 40
    assert not {"sim_o", "sim_r"} & good["metrics"].keys()
    assert {"sim_o", "rtf"} <= good["not_run"].keys()


def test_the_real_recordings_are_scored_alike(scored):
    good, real = scored.good["metrics"], scored.good["real"]["metrics"]
    assert (good["wer"], good["resemblyzer"]) == (real["wer"], real["resemblyzer"])
    assert good["duration_error"]["value"] == 0
    assert good["resemblyzer"]["value"] > good["resemblyzer_others"]["value"] + 0.05
    first = scored.good["items"][0]["scores"]
    assert first["resemblyzer_codec"] == first["resemblyzer"] and first["wer"] < 30


def test_the_cache_goes_by_content(scored, evaluate, tmp_path, monkeypatch):
    for scorer in (Whisper, Resemblyzer):
        monkeypatch.setattr(scorer, "load", lambda *_: pytest.fail("a model was loaded"))
    for key in TEXTS:
        samples, rate = soundfile.read(scored.folder / f"good/{key}.wav", dtype="int16")
        soundfile.write(tmp_path / f"{key}.flac", samples, rate)
    command = ["score", scored.folder / "list.tsv", tmp_path, "--out", tmp_path, *scored.options]
    status, printed, _ = evaluate(*command, "--utmos", tmp_path / "a.flac")
    results = Results.load(tmp_path / "results.json")
    assert (status, results.metrics["wer"].value) == (3, scored.good["metrics"]["wer"]["value"])
    assert "UTMOS was not measured" in printed and "damaged" in results.not_run["utmos"]


def test_jobs_share_the_work(scored, evaluate, tmp_path, monkeypatch):
    command = ["score", scored.folder / "list.tsv", scored.folder / "good", "--out", tmp_path]
    command += [*scored.options, "--cache", tmp_path / "cache"]
    counts = []
    for job in ("1/2", "2/2"):
        assert evaluate(*command, "--job", job)[0] == 0
        counts.append(len(list(tmp_path.glob("cache/*/*/*.json"))))
    assert counts[0] < counts[1] and not (tmp_path / "results.json").exists()
    for scorer in (Whisper, Resemblyzer):
        monkeypatch.setattr(scorer, "load", lambda *_: pytest.fail("a model was loaded"))
    assert evaluate(*command)[0] == 0
    assert (
        Results.load(tmp_path / "results.json").metrics["wer"].model_dump()
        == scored.good["metrics"]["wer"]
    )


def test_hubert_counts_against_librispeechs_own_spelling(pairs, evaluate, tmp_path):
    (tmp_path / "pairs").write_text("19-198-0001\t3\tOh.\t19-198-0002\t4\tSpelled otherwise.\n")
    part = pairs.with_name("test-clean")
    scorers = ["--protocol", "hubert", "--asr", "facebook/wav2vec2-base-960h", "--speaker", "none"]
    evaluate(
        "score",
        tmp_path / "pairs",
        part / "19/198",
        "--corpus",
        part,
        "--out",
        tmp_path,
        *scorers,
        "--metrics",
        "none",
    )
    (row,) = Results.load(tmp_path / "results.json").items
    assert row.asked == "she opened the window to let in the light" and row.scores["wer"] <= 25


def test_markup_stays_text_in_csv_markdown_and_latex(scored):
    with (scored.folder / "bad-out/items.csv").open(newline="") as file:
        assert [row["text"] for row in csv.DictReader(file)][2] == "'" + MARKUP
    comparison = Comparison.read([scored.folder / "good-out", scored.folder / "bad-out"])
    escaped = r'=1+1 \<img src=x onerror="alert(1)"\> \\input{x} 5% \& \$y\$ \| \*z\*'
    assert f"| {escaped} | 2/4 |" in str(comparison)
    latex = re.sub(r"(?m)^%.*", "", PaperTable(comparison.results).latex())
    assert r"\textbackslash{}input\{x\} 5\% \& \$y\$ \textbar{} {*}z{*}$^\dagger$ & " in latex
    assert r"\input" not in latex and "<img" not in comparison._repr_html_()


def test_differences_are_paired(scored):
    comparison = Comparison.read([scored.folder / "good-out", scored.folder / "bad-out"])
    real, bad = comparison.tables[1].rows
    assert real[1] == "+0.00 (+0.00 to +0.00)"
    gap = scored.bad["metrics"]["wer"]["value"] - scored.good["metrics"]["wer"]["value"]
    assert bad[1].startswith(f"{gap:+.2f} (") and bad[1].endswith("*")


def test_published_rows_are_quoted_only_where_they_match(scored):
    def report(items=1088, departures=(), speaker="resemblyzer", name="seedtts-en", **listed):
        results = Results.load(scored.folder / "good-out/results.json")
        listed |= {"kind": "seedtts", "items": items}
        changes = {
            "test_set": results.test_set.model_copy(update=listed),
            "protocol": results.protocol.model_copy(
                update={"departures": departures, "name": name}
            ),
            "speaker_metric": speaker,
            "not_run": {},
        }
        return str(Comparison([results.model_copy(update=changes)]))

    assert "| MaskGCT (quoted) | 2.623 | MaskGCT paper" in report() and "0.717" not in report()
    assert "| MaskGCT (quoted) | 2.623 | 0.717 |" in report(speaker="sim_o")
    for text in (
        report(items=1087),
        report(departures=["another recogniser"]),
        report(name="hubert"),
    ):
        assert "(quoted)" not in text and "No published figures are quoted" in text


def test_the_whole_pair_list_is_known(pair_list, tmp_path):
    from maskgct_eval.report.published import _LIBRISPEECH_PC

    whole = TestSet.read(pair_list, tmp_path)
    assert (len(whole.items), len({item.speaker for item in whole.items})) == (1127, 39)
    assert whole.fingerprint == _LIBRISPEECH_PC


def test_unlike_results_are_not_compared(scored, evaluate, tmp_path):
    results = Results.load(scored.folder / "bad-out/results.json")
    other = {"recogniser": Model(name="x", revision="y")}
    for change, message in (
        ({"models": other}, "different recogniser models"),
        ({"format_version": 2}, "upgrade maskgct-plugin"),
        ({"system": results.system.model_copy(update={"name": "good"})}, "two systems are named"),
    ):
        (tmp_path / "results.json").write_text(
            json.dumps(results.model_copy(update=change).model_dump(warnings=False))
        )
        status, _, error = evaluate(
            "compare", scored.folder / "good-out", tmp_path, "--out", tmp_path
        )
        assert status == 1 and message in error and len(error.splitlines()) == 1


def test_the_page_stands_alone_in_chromium(scored, evaluate, page, tmp_path):
    folders = scored.folder / "good-out", scored.folder / "bad-out"
    assert evaluate("compare", *folders, "--out", tmp_path)[0] == 0
    page.on("dialog", lambda _: pytest.fail("a transcript ran as a script"))
    page.goto((tmp_path / "report.html").as_uri())
    assert page.locator("table").first.locator("tbody th").all_inner_texts()[1:] == ["good", MARKUP]
    assert f"Text: {MARKUP}" in page.inner_text("body")
    assert page.eval_on_selector_all("img", "all => all.map(i => i.naturalWidth > 0)") == [True]
    assert "everyone" in " ".join(page.locator("article ins").all_inner_texts())
    assert page.locator("audio").first.evaluate("a => a.play().then(() => a.duration)") > 0.5
    page.get_by_text("Missing or unreadable: 2").click()
    assert page.get_by_text("cannot read the file d.wav").is_visible()
    page.set_viewport_size({"width": 380, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") <= 380


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--protocol", "best"], "choose from seedtts-en"),
        (["--speaker", "ecapa"], "is not wavlm, campplus, resemblyzer"),
        (["--speaker", "stoi"], "is not wavlm, campplus, resemblyzer"),
        (["--metrics", "mos"], "unknown metric 'mos'; choose from accent, campplus, distillmos"),
        (["--metrics", "gone.py"], "cannot import the metric gone.py"),
        (["--metrics", "utmos=gone.pt"], "UTMOS is not available: cannot read gone.pt"),
        (["--metrics", "stoi=x"], "takes no model"),
        (["--asr", "."], "neither config.json nor config.yaml"),
        (["--out", "list.tsv/out"], "not a writable folder"),
        (["--batch-size", "0"], "invalid positive value"),
    ],
)
def test_bad_options_get_one_line(scored, evaluate, monkeypatch, arguments, message):
    monkeypatch.chdir(scored.folder)
    status, _, error = evaluate("score", "list.tsv", "good", "--out", "o", *JUDGES, *arguments)
    assert status and message in error and len(error.splitlines()) == 1
