"""No old audio or score passes as new, and a system that did not run has no score."""

import json
import shutil
import sys
from pathlib import Path

import pytest
import soundfile
import yaml

from maskgct_plugin.locks import lock_folder

JUDGES = ["--asr", "openai/whisper-tiny", "--speaker", "none", "--metrics", "none"]
SCRIPT = """
import shutil, sys, helper
if sys.argv[2] in helper.REFUSED:
    sys.exit(1)
shutil.copy(helper.SOURCE, sys.argv[1])
"""
ESPEAK = {"kind": "command", "command": "espeak-ng -w {out} --stdin"}
COPIER = {"kind": "command", "command": [sys.executable, "code/say.py", "{out}", "{id}"]}
ABSENT = {"kind": "f5-tts", "python": "envs/f5/bin/python"}


@pytest.fixture
def run(evaluate, prompt, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")
    Path("meta.lst").write_text("".join(f"{k}|{prompt[1]}|{prompt[0]}|{prompt[1]}\n" for k in "ab"))
    Path("code").mkdir()
    Path("code/say.py").write_text(SCRIPT)
    copy(prompt[0])

    def run(systems, *options):
        Path("s.yaml").write_text(yaml.dump({"systems": systems}, sort_keys=False))
        return evaluate("run", "meta.lst", "s.yaml", "--out", "out", *options)

    return run


def copy(source, refused=""):
    Path("code/helper.py").write_text(f"SOURCE, REFUSED = {str(source)!r}, {refused!r}\n")


def test_an_edited_script_or_module_is_run_again(run, prompt):
    assert "2 new and 0 reused" in run({"x": COPIER})[1]
    assert "0 new and 2 reused" in run({"x": COPIER})[1]
    assert "2 new and 0 reused" in run({"x": COPIER}, "--force")[1]
    Path("code/say.py").write_text(SCRIPT + "# edited\n")
    assert "2 new and 0 reused" in run({"x": COPIER})[1]
    soundfile.write("short.wav", soundfile.read(prompt[0])[0][:9000], 22_050)
    copy("short.wav")
    run({"x": COPIER})
    assert soundfile.info("out/x/seed0/a.wav").frames == 9000
    Path("out/x/seed0/a.wav").write_bytes(b"")
    assert "1 new and 1 reused" in run({"x": COPIER})[1]


def test_scores_of_older_audio_are_not_compared(run, evaluate):
    assert run({"x": COPIER}, "--score", *JUDGES)[0] == 0
    shutil.copy("out/x/results.json", "moved.json")
    assert evaluate("compare", "out/x", "--out", "report")[0] == 0
    run({"x": ESPEAK})
    status, _, err = evaluate("compare", "out/x", "--out", "report")
    assert status == 1 and "out of date" in err and "score it again" in err
    assert (
        evaluate("compare", "moved.json", "--out", "report")[0] == 0
    )  # its audio is not beside it

    shutil.copytree("out/x/seed0", "plain")
    assert evaluate("score", "meta.lst", "plain", "--out", "scores", *JUDGES)[0] == 0
    shutil.copy(Path("meta.lst").read_text().split("|")[2], "plain/b.wav")
    assert "plain/b.wav has changed" in evaluate("compare", "scores", "--out", "report")[2]


def test_a_run_that_has_not_reached_its_end_is_not_scored(run, evaluate):
    run({"x": COPIER})
    run({"x": ESPEAK}, "--job", "1/2")
    status, _, err = evaluate("score", "meta.lst", "out/x", "--out", "out/x", *JUDGES)
    assert status == 1 and "has not yet made out/x/seed0/b.wav" in err


def test_a_system_that_did_not_run_is_listed_and_a_missing_item_counts(run, prompt):
    copy(prompt[0], refused="b")
    mute = {"kind": "command", "command": "false {out}"}
    systems = {"absent": ABSENT, "mute": mute, "partial": COPIER, "espeak": ESPEAK}
    status, out, err = run(systems, "--score", *JUDGES)
    assert status == 3 and err.index("absent did not run") < err.index("mute did not run")
    report = Path("out/RESULTS.md").read_text()
    scores, _, rest = report.partition("## Not run")
    assert "| partial | 1/2 |" in scores and "absent" not in scores and "mute" not in scores
    assert "| absent | its Python, " in rest and "| mute | its first 2 items failed" in rest
    assert "absent" not in rest.partition("## Paired")[2]
    assert json.loads(Path("out/partial/results.json").read_text())["metrics"]["wer"]["value"] >= 50
    assert "absent" not in Path("out/results.tex").read_text() and "Not run" in out


def test_a_peer_that_goes_missing_keeps_its_audio_and_loses_its_score(run, evaluate):
    run({"x": COPIER, "y": ESPEAK}, "--score", *JUDGES)
    Path("code").rename("moved")
    assert run({"x": COPIER, "y": ESPEAK})[0] == 3
    assert evaluate("probe", "s.yaml")[:2] == (
        3,
        "x: cannot run: its script, code/say.py, does not exist\ny: found\n",
    )
    status, out, _ = evaluate("compare", "out/x", "out/y", "--out", "report")
    assert status == 3 and "| x | its script" in out and "| x | 2/2" not in out
    Path("moved").rename("code")
    assert "0 new and 2 reused" in run({"x": COPIER})[1]
    assert evaluate("compare", "out/x", "out/y", "--out", "report")[0] == 0


def test_an_empty_folder_has_no_score(run, evaluate):
    Path("empty").mkdir()
    status, _, err = evaluate("score", "meta.lst", "empty", "--out", "scores", *JUDGES)
    assert status == 3 and "empty did not run" in err and not Path("scores").exists()


def test_a_second_run_into_a_folder_is_refused(run):
    with lock_folder(Path("out/x")):
        status, _, err = run({"x": ESPEAK})
    assert status == 1 and "another run is writing to out/x" in err


def test_the_list_is_not_overwritten_by_its_scores(run, evaluate):
    shutil.copy("meta.lst", "items.csv")
    status, _, err = evaluate("score", "items.csv", "code", "--out", ".", *JUDGES)
    assert status == 1 and "would overwrite the input items.csv" in err
