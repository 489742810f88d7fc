"""`run` and `ablate`: our model, commands, and the peers' adapters."""

import json
import sys
from pathlib import Path

import numpy as np
import pytest
import soundfile
import yaml

from maskgct_eval.cli import ablate
from maskgct_eval.systems.plan import Systems
from maskgct_plugin import MaskGCTError

TEXTS = {"a": "Good morning.", "b": "--help $(touch hacked); {out}"}
RESIDENT = """
import json, os, sys, time, wave
open("starts", "a").write("+")
for request in map(json.loads, sys.stdin):
    print("noise")
    if request["text"] == "refuse":
        print("error: not today", flush=True)
        continue
    if request["text"] == "crash":
        os._exit(7)
    time.sleep(1000 * (request["text"] == "hang"))
    with wave.open(request["out"], "wb") as file:
        file.setparams((1, 2, 8000, 0, "NONE", ""))
        file.writeframes(bytes(2 * (8000 + request["seed"])))
    print(request["out"], flush=True)
"""


@pytest.fixture
def run(evaluate, prompt, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("resident.py").write_text(RESIDENT)

    def run(system, texts=TEXTS, seeds=(0,), *options):
        rows = (
            f"{key}|{prompt[1]}|{prompt[0]}|{text}|{prompt[0]}\n" for key, text in texts.items()
        )
        Path("meta.lst").write_text("".join(rows))
        Path("s.yaml").write_text(yaml.dump({"seeds": list(seeds), "systems": {"x": system}}))
        return evaluate("run", "meta.lst", "s.yaml", "--out", "out", *options)

    return run


def read(path):
    return json.loads(Path(path).read_text())


def frames(path):
    return soundfile.info(path).frames


def test_ours_speaks_as_the_api_does_and_is_scored(run, nano, voice, prompt):
    system = {"kind": "maskgct", "model": "nano", "preset": "fast", "device": "cpu"}
    scorers = ["--asr", "openai/whisper-tiny", "--speaker", "resemblyzer", "--metrics", "none"]
    status, printed, _ = run(system, {"a": TEXTS["a"]}, (0, 1), "--score", *scorers)
    assert status == 0 and "| x | 2/2 |" in printed and Path("out/report.html").exists()
    expected = nano.synthesize(TEXTS["a"], voice=voice, seed=1, preset="fast").audio
    np.testing.assert_allclose(soundfile.read("out/x/seed1/a.wav")[0], expected, atol=1e-4)
    results = read("out/x/results.json")
    assert {"rtf", "resemblyzer_codec", "duration_error"} <= results["metrics"].keys()
    assert results["system"]["seeds"] == [0, 1] and results["system"]["lengths"] == "estimated"
    resolved = results["system"]["resolved"]
    assert (
        resolved["preset"] == nano.preset("fast").model_dump(mode="json")
        and resolved["precision"] == "fp32"
    )
    assert results["system"]["revision"].startswith("sha256:") and results["system"]["hardware"]


def test_the_codec_keeps_the_length(run, prompt):
    assert run({"kind": "codec", "model": "nano"}, {"a": "Hi."})[0] == 0
    real = soundfile.info(prompt[0]).duration
    assert soundfile.info("out/x/seed0/a.wav").duration == pytest.approx(real, abs=0.021)


def test_an_ablation_changes_what_it_names(evaluate, prompt, tmp_path, monkeypatch):
    steps, length = ablate._SWEEPS["steps"], ablate._SWEEPS["length"]
    assert [change["length_scale"] for change in length.values()][::6] == [0.7, 1.3]
    few = {"T2S steps 5": steps["T2S steps 5"], "Length x0.7": length["Length x0.7"]}
    few["S2A steps 10+1"] = steps["S2A steps 10+1"]  # of which nano samples the first level alone
    monkeypatch.setitem(ablate._SWEEPS, "steps", few)
    (tmp_path / "l.csv").write_text(
        f'id,text,prompt,prompt_text,duration\na,Good day.,{prompt[0]},"{prompt[1]}",2'
    )
    options = ["--model", "nano", "--preset", "fast", "--sweeps", "steps", "--metrics", "none"]
    options += ["--asr", "openai/whisper-tiny", "--speaker", "none", "--out", tmp_path]
    status, printed, _ = evaluate("ablate", tmp_path / "l.csv", *options)
    assert status == 0 and "Paired differences from fast" in printed
    assert frames(tmp_path / "Length x0.7/seed0/a.wav") == 33_600
    assert frames(tmp_path / "T2S steps 5/seed0/a.wav") == 48_000
    base, fewer = (soundfile.read(tmp_path / n / "seed0/a.wav")[0] for n in ("fast", "T2S steps 5"))
    assert base.shape == fewer.shape and not np.allclose(base, fewer)


def test_a_text_stays_one_argument(run):
    code = "import sys, shutil; open('said', 'a').write(sys.argv[1]); shutil.copy(*sys.argv[2:])"
    command = [sys.executable, "-c", code, "{text}", "{prompt}", "{out}"]
    assert run({"kind": "command", "command": command}, {"b": TEXTS["b"]})[0] == 0
    assert Path("said").read_text() == f" {TEXTS['b']}" * 2  # with the warm-up
    assert not Path("hacked").exists()


def test_a_resident_command_loads_once_and_a_rerun_redoes_what_changed(run):
    system = {"kind": "command", "command": [sys.executable, "resident.py"]}
    assert run(system, TEXTS, (0, 5))[0] == 0
    assert Path("starts").read_text() == "+" and frames("out/x/seed5/b.wav") == 8005
    before = {path: path.stat().st_mtime_ns for path in Path("out").rglob("*.wav")}
    run(system, TEXTS, (0, 5))
    assert Path("starts").read_text() == "+"
    run(system, TEXTS | {"a": "Another text."}, (0, 5))
    assert {p.name for p, time in before.items() if p.stat().st_mtime_ns != time} == {"a.wav"}


def test_failures_are_named_and_the_rest_goes_on(run):
    system = {"kind": "command", "command": [sys.executable, "resident.py"], "timeout": 5}
    run(system, {"b": "Fine at first."})
    texts = {"a": "Hi.", "b": "refuse", "c": "crash", "d": "hang", "e": "Hi."}
    status, printed, error = run(system, texts)
    assert status == 3 and "2 of 5" in printed
    assert all(cause in error for cause in ("not today", "status 7", "no answer in 5 s"))
    assert sorted(path.name for path in Path("out").rglob("*.wav")) == ["a.wav", "e.wav"]


def test_a_system_that_cannot_load_is_named(run):
    status, _, error = run({"kind": "f5-tts", "python": sys.executable})
    assert status == 3 and "x did not run, and has no score" in error and "has no f5_tts" in error


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("systems:\n  a: {kind: codec}\n  a: {kind: codec}", "line 3: a is there twice"),
        ("systems:\n  a: {kind: maskgct, modle: nano}", "modle"),
        ("systems:\n  ../a: {kind: codec}", "should match pattern"),
        ("systems:\n  a: {kind: tortoise}", "'amphion-valle'"),
        ("systems:\n  a: {kind: maskgct, length_scale: 2}", "needs lengths: true"),
        ("systems:\n  a:\n    kind: command\n    command: sh -c 'say {text}' {out}", "its own"),
        ("systems: !!python/object/apply:os.getcwd []", "line 1: could not determine"),
        ("systems: " + "[" * 5000, "nested too deeply"),
        ("", "its content"),
    ],
)
def test_a_bad_file_of_systems_is_refused(tmp_path, text, message):
    (tmp_path / "s.yaml").write_text(text)
    with pytest.raises(MaskGCTError, match=message):
        Systems.read(tmp_path / "s.yaml")


def test_the_examples_are_valid():
    examples = (Path(__file__).parents[2] / "evaluation/examples").glob("*.yaml")
    kinds = {system.kind for path in examples for system in Systems.read(path).systems.values()}
    assert len(kinds) == 6
