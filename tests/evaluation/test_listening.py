"""A listening test: built, taken in Chromium by a script that knows the key, and scored."""

import json
from pathlib import Path

import numpy as np
import pytest
import soundfile

from maskgct_eval.listening.formats import Key
from maskgct_plugin.audio.loudness import loudness

SYSTEMS = {"alpha": (24_000, 0.5), "beta": (22_050, 0.02)}
TRUTH = {"cmos": {"alpha": 2, "beta": -1, None: 3}, "smos": {"alpha": 4.5, "beta": 2, None: 5}}


def tone(path, rate, level, pitch):
    path.parent.mkdir(exist_ok=True)
    soundfile.write(path, level * np.sin(2 * np.pi * pitch * np.arange(rate // 4) / rate), rate)


@pytest.fixture
def key(evaluate, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for number, item in enumerate("abc"):
        tone(Path(f"wavs/{item}.wav"), 16_000, 0.1, 200 + number)
        tone(Path(f"p/{item}.wav"), 16_000, 0.9, 300)
        for name, (rate, level) in SYSTEMS.items():
            tone(Path(f"{name}/{item}.wav"), rate, level, 400)
    Path("beta/c.wav").unlink()
    Path("meta.lst").write_text("".join(f"{item}|Said.|p/{item}.wav|Text.\n" for item in "abc"))
    status, _, error = evaluate("listen", "build", "meta.lst", *SYSTEMS, "--out", "test")
    assert status == 0 and "c is left out for all systems" in error
    return Key.read(Path("test/key.json"))


def rating(trial, first):
    score = TRUTH[trial.kind].get(trial.system, 3)
    return -score if trial.kind == "cmos" and first == trial.rated else score


def send(key, name, **changes):
    answers = {
        n: {"first": t.reference, "score": rating(t, t.reference)} for n, t in key.trials.items()
    }
    sent = {
        "format_version": 1,
        "test": key.test,
        "sitting": name,
        "rater": name,
        "answers": answers,
    }
    Path(f"{name}.json").write_text(json.dumps(sent | changes))
    return answers


def test_nothing_but_the_sound_tells_the_systems_apart(key):
    page = Path("test/page")
    texts = " ".join(path.read_text() for path in page.glob("*.*"))
    assert not any(word in texts for word in (*SYSTEMS, "Real recordings", '"system"'))
    clips = [soundfile.read(path, dtype="float32") for path in page.glob("audio/*")]
    assert len(clips) == 2 * len(key.trials) == 2 * (4 + 6 + 2)
    assert {rate for _, rate in clips} == {16_000}
    assert all(loudness(*clip) == pytest.approx(-23, abs=0.1) for clip in clips)


def test_a_test_that_is_out_is_not_replaced(key, evaluate):
    status, _, error = evaluate("listen", "build", "meta.lst", *SYSTEMS, "--out", "test")
    assert status == 1 and "choose another --out" in error
    assert Key.read(Path("test/key.json")) == key


def test_the_page_is_taken_in_chromium_and_scored(key, evaluate, page):
    page.goto(Path("test/page/index.html").absolute().as_uri())
    page.get_by_label("Your name").fill("<b>=script</b>")
    page.get_by_role("button", name="Start").click()
    by_file = {file: t for t in key.trials.values() for file in (t.reference, t.rated)}
    for number in range(len(key.trials)):
        if number == 3:
            page.reload()
        assert page.inner_text("#place") == f"{number + 1} of {len(key.trials)}"
        for player in page.locator("audio").all():
            assert page.get_by_role("radio").first.is_disabled()
            player.evaluate("a => new Promise(done => { a.onended = done; a.play(); })")
        first = page.locator("audio").first.get_attribute("src").removeprefix("audio/")
        page.locator(f"[name=score][value='{rating(by_file[first], first):g}']").check()
        page.get_by_role("button", name="Next").click()
    with page.expect_download() as download:
        page.get_by_text("Save my answers").click()
    download.value.save_as("returned/one.json")

    status, printed, _ = evaluate("listen", "score", "test", "returned")
    assert status == 0 and "| Real recordings | 0 (anchor) | 3.00" in printed
    assert "| alpha | +2.00 (+2.00 to +2.00) | 4.50" in printed and "| beta | −1.00" in printed

    orders = [page.evaluate("begin('').order.map(trial => trial.clips[0])") for _ in range(20)]
    assert len(set(map(tuple, orders))) > 15
    assert len({file for order in orders for file in order}) == len(key.trials) + 5  # sides swap


def test_a_careless_rater_is_excluded_by_name(key, evaluate):
    answers = send(key, "careful")
    send(key, "careless", answers={name: {**a, "score": 1} for name, a in answers.items()})
    status, printed, error = evaluate(
        "listen", "score", "test", "careful.json", "careless.json", "careful.json"
    )
    assert (
        status == 0
        and "Excluded: careless, who failed 1 of 2" in printed
        and "counts once" in error
    )
    outcome = json.loads(Path("test/listening.json").read_text())
    assert outcome["raters"] == ["careful"] and outcome["cmos"]["alpha"]["value"] == 2


def test_a_bad_return_is_refused(key, evaluate):
    answers = send(key, "one")
    name = next(iter(answers))
    for changes, message in (
        ({"test": "other"}, "from another test"),
        ({"answers": {name: answers[name]}}, "answers 1 of the test's 12"),
        ({"answers": answers | {name: {**answers[name], "score": 9}}}, "not one that the page"),
        ({"rater": " ONE"}, "are both from"),
    ):
        send(key, "two", **changes)
        status, _, error = evaluate("listen", "score", "test", "one.json", "two.json")
        assert status == 1 and message in error
