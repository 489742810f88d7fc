"""`check`: verdicts on a model, against the real recordings of the same sentences."""

import json

import pytest

from maskgct_eval import checking
from maskgct_eval.intervals import Estimate
from maskgct_eval.results import Results
from maskgct_eval.testset import TestSet

JUDGES = ["--asr", "facebook/wav2vec2-base-960h", "--speaker", "resemblyzer", "--metrics", "none"]


@pytest.fixture
def data(pairs):
    pairs.with_name("meta.lst").write_text("a|Said.|a.wav|Hi.\n")
    pairs.with_name("gone.lst").write_text("1-2-3\t3\tGone.\t1-2-4\t4\tGone too.\n")
    return ["--pairs", pairs, "--corpus", pairs.parent]


@pytest.mark.parametrize(
    ("gap", "limit", "lower_is_better", "expected"),
    [
        ((2.0, 0.0, 5.0), 2.9, True, checking.IN_RANGE),
        ((4.0, 2.0, 6.0), 2.9, True, checking.UNCLEAR),
        ((9.0, 3.0, 15.0), 2.9, True, checking.OUT_OF_RANGE),
        ((0.02, -0.1, 0.1), -0.04, False, checking.IN_RANGE),
        ((-0.05, -0.08, -0.02), -0.04, False, checking.UNCLEAR),
        ((-0.2, -0.3, -0.1), -0.04, False, checking.OUT_OF_RANGE),
    ],
)
def test_verdicts(gap, limit, lower_is_better, expected):
    estimate = Estimate(**dict(zip(("value", "low", "high"), gap, strict=True)), count=20)
    assert checking.verdict(estimate, limit, lower_is_better) == expected


def test_each_speaker_is_heard_before_any_is_heard_twice(data):
    whole = TestSet.read(data[1])
    assert len({item.speaker for item in whole.few(3).items}) == 3
    assert set(whole.few(999).items) == set(whole.items)


def test_weights_that_cannot_speak_fail_and_real_speech_passes(
    evaluate, data, tiny_folder, tmp_path
):
    options = ["--model", tiny_folder, "--items", 3, "--precisions", "fp32", "--presets", "fast"]
    status, printed, errors = evaluate("check", *data, *JUDGES, *options, "--out", tmp_path)
    (row,) = (line for line in printed.splitlines() if line.startswith("| fast fp32"))
    assert status == 3 and row.count(checking.OUT_OF_RANGE) == 2
    assert "not shown to be in range: fast fp32" in errors
    assert "verdicts are a guide" in printed and "Not checked: bf16, int8, fp8" in printed

    values = json.loads((tmp_path / "fast fp32/results.json").read_text())
    as_real = Results.parse(values | values["real"], "it")
    assert [f.verdict for f in checking.findings(as_real)] == [checking.IN_RANGE] * 2


@pytest.mark.parametrize(
    ("more", "message"),
    [
        (["--speaker", "none"], "needs a speaker model"),
        (["--device", "cpu", "--precisions", "fp8"], "fp8 needs a GPU"),
        (["--corpus", "nowhere"], "nowhere has no test-clean"),
        (["--pairs", "{lists}/meta.lst"], "is not F5-TTS's list"),
        (["--pairs", "{lists}/gone.lst"], "does not exist"),
    ],
)
def test_what_cannot_be_checked_gets_one_line(evaluate, data, tmp_path, more, message):
    more = [word.format(lists=data[1].parent) for word in more]
    status, _, errors = evaluate("check", "--model", "nano", *data, *more, "--out", tmp_path)
    (line,) = errors.splitlines()
    assert status == 1 and message in line
