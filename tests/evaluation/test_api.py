"""Scoring from Python, a metric from outside the package, and one table across lists."""

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import soundfile

import maskgct_eval
from maskgct_eval.results import Results
from maskgct_plugin import IncompleteWarning, MaskGCTError, MaskGCTWarning

ROOT = Path(__file__).parents[2]
OPTIONS = {"asr": "openai/whisper-tiny", "speaker": None, "metrics": []}
JUDGES = ["--asr", "openai/whisper-tiny", "--speaker", "none"]
PEAK = """
import maskgct_eval

class Peak(maskgct_eval.Metric):
    title, digits = "Peak level", 3

    def load(self, device):
        return lambda wave: abs(wave).max()
"""


@pytest.fixture
def real(prompt, tmp_path, monkeypatch):
    """Two lists whose items are all the demo's clip, which is returned."""
    monkeypatch.chdir(tmp_path)
    for name, keys in (("one", ["a", "b b"]), ("two", ["c"])):
        rows = (f"{key}|{prompt[1]}|{prompt[0]}|{prompt[1]}|{prompt[0]}\n" for key in keys)
        Path(f"{name}.lst").write_text("".join(rows))
    return soundfile.read(prompt[0], dtype="float32")


def test_arrays_score_as_their_files_do_and_write_nothing(real):
    before = set(Path().iterdir())
    result = maskgct_eval.score("one.lst", {"a": real}, **OPTIONS)
    assert set(Path().iterdir()) == before and result.missing == ["b b"]
    Path("mine").mkdir()
    soundfile.write("mine/a.wav", *real)
    stored = maskgct_eval.score("one.lst", "mine", out="scores", **OPTIONS)
    assert stored.metrics == result.metrics and 50 <= result.metrics["wer"].value < 60
    assert "<td>1/2</td>" in result._repr_html_() and "WER %" in repr(result)

    stored.save("elsewhere/deeper")
    (row, _) = Results.load(Path("elsewhere/deeper/results.json")).items
    assert row.audio == "../../mine/a.wav"
    comparison = maskgct_eval.compare(result, "scores", out="report")
    assert comparison["mine"].scored == 1 and Path("report/report.html").exists()
    for bad, message in (
        ({"z": real}, "has no item 'z'"),
        ({"a": real[0]}, "a: expected .samples, rate."),
    ):
        with pytest.raises(MaskGCTError, match=message):
            maskgct_eval.score("one.lst", bad, **OPTIONS)


def test_a_callable_gets_what_it_names_and_is_reused_only_under_a_revision(real, nano):
    calls = []

    def echo(prompt, seed):
        calls.append(seed)
        return soundfile.read(prompt)

    def wrong(sentence):
        pass

    systems = {"echo": echo, "wrong": wrong, "nano": nano.synthesize}
    with pytest.warns(MaskGCTWarning, match="its parameter sentence is not one of text, prompt"):
        comparison = maskgct_eval.run("two.lst", systems, out="exp", seeds=[4], **OPTIONS)
    assert calls == [4, 4] and [error.name for error in comparison.not_run] == ["wrong"]
    assert (
        comparison["nano"].metrics["wer"].value < 30
        and comparison["echo"].metrics["rtf"].value < 0.1
    )
    assert "Paired differences from echo" in comparison._repr_html_()

    for system, count in (
        (echo, 2),
        *(({"function": echo, "revision": r}, n) for r, n in (("1", 2), ("1", 0), ("2", 2))),
    ):
        calls.clear()
        maskgct_eval.run("two.lst", {"echo": system}, out="exp", **OPTIONS)
        assert len(calls) == count


def test_a_metric_of_ones_own_is_everywhere_and_an_edit_is_noticed(real, evaluate):
    Path("out").mkdir()
    for key in ("a", "b b"):
        soundfile.write(f"out/{key}.wav", *real)
    Path("peak.py").write_text(PEAK)
    example = ROOT / "examples/pesq_metric.py"
    command = [
        "score",
        "one.lst",
        "out",
        "--out",
        "out",
        *JUDGES,
        "--metrics",
        f"peak.py,{example}",
    ]
    assert evaluate(*command)[0] == 0 and len(example.read_text().splitlines()) < 30
    assert "Peak level: 0 clips new, 1 reused" in evaluate(*command)[2]
    metrics = json.loads(Path("out/results.json").read_text())["metrics"]
    assert metrics["peak"]["value"] == pytest.approx(np.abs(real[0]).max(), rel=0.05)
    assert metrics["pesq"]["value"] == pytest.approx(4.644, abs=1e-3)  # P.862.2's highest
    assert Path("out/versa/pred.scp").read_text().splitlines()[1] == f"b_b {Path.cwd()}/out/b b.wav"
    assert len(Path("out/versa/gt.scp").read_text().splitlines()) == 2

    Path("peak.py").write_text(PEAK.replace(".max()", ".min()"))
    edited = maskgct_eval.score("one.lst", "out", name="b", **OPTIONS | {"metrics": "peak.py"})
    assert edited.metrics["peak"].value < 0.001
    with pytest.raises(MaskGCTError, match="different peak models"):
        maskgct_eval.compare("out", edited)

    Path("peak.py").unlink()  # the results hold all that a report needs
    assert evaluate("compare", "out", "--out", "report")[0] == 0
    for name in ("out/items.csv", "report/RESULTS.md", "report/results.tex", "report/report.html"):
        assert re.search("(?i)peak.*pesq", Path(name).read_text())
    assert 'alt="WER % against Peak level"' in Path("report/report.html").read_text()


def test_a_metric_is_found_by_entry_point_and_one_that_fails_costs_its_column(real, monkeypatch):
    Path("my_peak.py").write_text(PEAK)
    Path("mine-1.dist-info").mkdir()
    Path("mine-1.dist-info/METADATA").write_text("Name: mine\nVersion: 1\n")
    Path("mine-1.dist-info/entry_points.txt").write_text(
        "[maskgct_eval.metrics]\npeak = my_peak:Peak\n"
    )
    monkeypatch.syspath_prepend(Path.cwd())
    divisor = 0

    class Ratio(maskgct_eval.Metric):
        def load(self, device):
            return lambda wave: 1 / divisor

    def score():
        return maskgct_eval.score("two.lst", {"c": real}, **OPTIONS | {"metrics": [Ratio, "peak"]})

    with pytest.warns(IncompleteWarning, match="Ratio failed on .*: division by zero"):
        assert {"peak", "ratio"} & score().metrics.keys() == {"peak"}
    for divisor in (2, 4):  # no answer of a class with no file is kept
        assert score().metrics["ratio"].value == 1 / divisor


def test_one_command_makes_a_table_that_compiles(real, evaluate):
    copy = {"kind": "command", "command": ["cp", "{prompt}", "{out}"]}
    code = "import sys, shutil; assert sys.argv[1] != 'a'; shutil.copy(*sys.argv[2:])"
    lossy = {
        "kind": "command",
        "command": [sys.executable, "-Sc", code, "{id}", "{prompt}", "{out}"],
    }
    broken = {"kind": "command", "command": ["nowhere", "{out}"]}
    Path("s.yaml").write_text(
        json.dumps({"systems": {"copy_1": copy, "lossy": lossy, "broken": broken}})
    )
    command = ["benchmark", "s.yaml", "--lists", "one.lst", "two.lst", "--titles", "A & B", "C"]
    assert (
        "fsd of --columns is not"
        in evaluate(*command, *JUDGES, "--metrics", "none", "--columns", "fsd", "--out", "exp")[2]
    )
    assert not Path("exp").exists()
    status, printed, _ = evaluate(
        *command, *JUDGES, "--metrics", "stoi", "--seeds", 0, 1, "--out", "exp"
    )
    latex = Path("exp/table.tex").read_text()
    assert status == 3 and "| copy\\_1 | estimated | 0, 1 |" in printed
    assert "broken" not in latex and "nowhere" not in latex and r"\label{tab:results}" in latex
    assert r"\multicolumn{2}{c}{A \& B} & \multicolumn{2}{c}{C}" in latex
    assert r"WER \%$\downarrow$ & STOI$\uparrow$" in latex and "2 of 6 for lossy" in latex
    rows = {
        line.split(" &")[0]: line.split(" & ")[1:5] for line in latex.splitlines() if " & " in line
    }
    bold = {name: ["textbf" in cell for cell in cells] for name, cells in rows.items()}
    assert bold[r"copy\_1"] == [True] * 4 and bold["Real recordings"] == [False] * 4
    assert bold[r"lossy$^\dagger$"] == [False, False, True, True]
    assert len(re.findall(r"\.[ }]", re.search(r"\\caption.*", latex)[0].replace(".lst", ""))) == 2

    narrow = maskgct_eval.table("exp", columns="wer", intervals=True, label="t", titles=["A", "B"])
    assert "STOI" not in narrow.latex() and "<b>" in narrow._repr_html_()
    with pytest.raises(MaskGCTError, match="no result has 'mos'; choose from wer"):
        maskgct_eval.table("exp", columns=["mos"])
    if not shutil.which("pdflatex"):
        pytest.skip("all else passed; compiling the table needs pdflatex")
    start = r"\documentclass[twocolumn]{article}\usepackage{booktabs,adjustbox}\begin{document}x"
    Path("paper.tex").write_text("\n".join([start, latex, narrow.latex(), r"\end{document}"]))
    done = subprocess.run(
        ["pdflatex", "-halt-on-error", "paper"], capture_output=True, stdin=subprocess.DEVNULL
    )
    assert done.returncode == 0 and b"Overfull" not in done.stdout


def test_batchs_outputs_tell_what_made_them_and_their_seeds_are_pooled(real, cli):
    results = []
    for seed, preset in ((1, "fast"), (2, "fast"), (3, "studio")):
        cli(
            "batch",
            "two.lst",
            "--out-dir",
            seed,
            "--model",
            "nano",
            "--preset",
            preset,
            "--seed",
            seed,
        )
        results.append(maskgct_eval.score("two.lst", str(seed), name="nano", **OPTIONS))
    system = results[0].system
    assert (system.seeds, system.lengths, system.resolved["preset"]["name"]) == (
        [1],
        "estimated",
        "fast",
    )
    assert system.revision.startswith("sha256:") and "rtf" in results[0].metrics
    mean = np.mean([result.metrics["duration_error"].value for result in results[:2]])
    pooled = str(maskgct_eval.table(results[:2], columns="duration_error"))
    assert f"| nano | {mean:.1f} |" in pooled and "over 2 seeds" in pooled
    for clash, message in ((results, "differ in revision, settings"), (results[:1] * 2, "twice")):
        with pytest.raises(MaskGCTError, match=message):
            maskgct_eval.table(clash)

    soundfile.write("1/c.wav", *real)
    replaced = maskgct_eval.score("two.lst", "1", **OPTIONS)
    assert replaced.system.revision is None and "rtf" not in replaced.metrics
