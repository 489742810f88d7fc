"""The studio page, in Chromium."""

import io
import re

import numpy as np
import pytest
import soundfile
from playwright.sync_api import expect
from servers import ASR, SETTING, serving

from maskgct_plugin import MaskGCT
from maskgct_plugin.audio.recording import Recording
from maskgct_plugin.choices import PRESETS
from maskgct_plugin.web.actions import RECORDED

UPLOAD = re.compile(r"/gradio_api/upload(\?|$)")


@pytest.fixture
def studio(server, page):
    page.goto(server.url)
    expect(page.get_by_text("only with its owner's consent")).to_be_visible(timeout=60_000)

    def open_tab(name):
        page.get_by_role("tab", name=name).click()
        return page.get_by_role("tabpanel").filter(visible=True)

    return open_tab


def upload(tab, label, file):
    block = tab.locator(".block", has=tab.page.get_by_text(label, exact=True)).last
    with tab.page.expect_response(UPLOAD):
        block.locator("input[type=file]").first.set_input_files(file)
    expect(block.get_by_role("button", name="Clear").first).to_be_visible()


def choose_ann(tab):
    tab.get_by_label("Voice", exact=True).click()
    tab.page.get_by_role("option", name="Ann").click()


def result_of(tab, button, remark, tmp_path):
    """Press the button, and download what comes of it."""
    tab.get_by_role("button", name=button).click()
    expect(tab.get_by_label("Remarks")).to_have_value(re.compile(remark), timeout=90_000)
    with tab.page.expect_download() as download:
        tab.get_by_label("Download").last.click()
    download.value.save_as(tmp_path / "result.wav")
    expect(tab.locator("canvas").last).to_be_visible()
    tab.page.screenshot(path=tmp_path / "page.png", full_page=True)
    return Recording.read(tmp_path / "result.wav", 60)


def test_the_speak_tab(studio, prompt, tmp_path):
    tab = studio("Speak")
    tab.get_by_label("Text", exact=True).fill("Hello, and welcome to the studio.")
    tab.get_by_role("button", name="Speak the text").click()
    expect(tab.page.get_by_text("give a recording of the voice").first).to_be_visible()
    tab.page.locator(".toast-close").first.click()
    upload(tab, "A recording of the voice", prompt[0])
    tab.get_by_label("What it says").fill(prompt[1])
    assert 1 < result_of(tab, "Speak the text", "seed", tmp_path).seconds < 4


def test_what_is_on_screen_is_what_is_used(studio, prompt):
    tab = studio("Speak")
    picker, said = tab.get_by_label("Voice", exact=True), tab.get_by_label("What it says")
    choose_ann(tab)
    upload(tab, "A recording of the voice", prompt[0])
    expect(picker).to_have_value(RECORDED)
    said.fill(prompt[1])
    tab.get_by_role("button", name="Clear").first.click()
    expect(said).to_have_value("")
    said.fill("Typed before its recording.")
    upload(tab, "A recording of the voice", prompt[0])
    expect(said).to_have_value("Typed before its recording.")
    choose_ann(tab)
    expect(tab.get_by_role("button", name="Clear")).to_have_count(0)
    expect(said).to_have_value("")


def test_the_dub_tab(studio, tmp_path):
    text = "Hi <img src=x onerror=alert(1)>"
    (tmp_path / "a.srt").write_text(f"1\n00:00:01,000 --> 00:00:09,000\n{text}\n")
    tab = studio("Dub")
    tab.page.on("dialog", lambda _: pytest.fail("a cue ran as a script"))
    choose_ann(tab)
    upload(tab, "Subtitles: SRT, WebVTT or ASS", tmp_path / "a.srt")
    assert result_of(tab, "Dub the subtitles", "1 cues", tmp_path).seconds == 9
    assert not tab.locator("img[src=x]").count()


def test_the_edit_tab(studio, prompt, tmp_path):
    tab, (first, _, *rest) = studio("Edit"), prompt[1].split()
    upload(tab, "The recording to edit, in English", prompt[0])
    tab.get_by_label("It says").fill(prompt[1])
    tab.get_by_label("It should say").fill(" ".join([first, "yellow", *rest]))
    assert result_of(tab, "Edit the recording", "is now 'yellow'", tmp_path).rate == 22_050


def test_the_convert_tab_takes_the_microphone(studio, tmp_path):
    tab = studio("Convert")
    choose_ann(tab)
    tab.get_by_label("Record audio").last.click()
    tab.get_by_role("button", name="Record", exact=True).click()
    tab.page.wait_for_timeout(2500)
    with tab.page.expect_response(UPLOAD):
        tab.get_by_role("button", name="Stop", exact=True).click()
    expect(tab.get_by_label("Trim audio to selection")).to_be_visible()
    assert result_of(tab, "Convert the recording", "seed", tmp_path).seconds > 0.5


@pytest.mark.parametrize("name", PRESETS)
def test_every_entry_point_gives_the_same_samples(name, voice, prompt, page, cli, tmp_path):
    text = "The train was late again today. We walked along the river."
    tts = MaskGCT.from_pretrained("nano", device="cpu", asr=ASR)
    shared = {"seed": 5, "preset": tts.preset(name).with_settings([SETTING])}
    samples, rate = soundfile.read(prompt[0])
    soundfile.write(style := tmp_path / "style.wav", samples, round(0.9 * rate))
    (tmp_path / "list.csv").write_text(f"id,text\nbatch,{text}\n")

    def by_commands(*given):
        given += ("--model", "nano", "--asr", ASR, "--seed", 5, "--preset", name, "--set", SETTING)
        assert cli("synthesize", "--text", text, "--out", tmp_path / "one.wav", *given)[0] == 0
        assert cli("batch", tmp_path / "list.csv", "--out-dir", tmp_path, *given)[0] == 0
        return [soundfile.read(tmp_path / file)[0] for file in ("one.wav", "batch.wav")]

    def assert_all_are(speech, others):
        speech.save(tmp_path / "python.wav")
        for other in others:
            np.testing.assert_allclose(other, soundfile.read(tmp_path / "python.wav")[0], atol=1e-4)

    with serving(voice, tmp_path, name) as server:
        page.goto(server.url)
        tab = page.get_by_role("tabpanel").filter(visible=True)
        tab.get_by_label("Text", exact=True).fill(text, timeout=60_000)
        tab.get_by_role("button", name="More").click()
        tab.get_by_label("Seed").fill("5")
        choose_ann(tab)
        body = {"input": text, "voice": "Ann", "seed": 5, "response_format": "wav"}
        results = by_commands("--voice", tmp_path / "voices/Ann.safetensors")
        results.append(
            soundfile.read(io.BytesIO(server.http.post("/v1/audio/speech", json=body).content))[0]
        )
        results.append(result_of(tab, "Speak the text", "seed 5", tmp_path).samples)
        assert_all_are(tts.synthesize(text, voice=voice, **shared), results)

        if name in ("studio", "paper"):  # they prepare a recording as `fast` does
            return
        said = prompt[1].replace("morning", "Morning")  # which tells the new remark from the old
        upload(tab, "A recording of the voice", prompt[0])
        upload(tab, "A recording of the manner", style)
        tab.get_by_label("What it says").fill(said)
        results = by_commands("--prompt", prompt[0], "--prompt-text", said, "--style-prompt", style)
        results.append(result_of(tab, "Speak the text", "Morning", tmp_path).samples)
        assert_all_are(tts.synthesize(text, prompt[0], said, style_prompt=style, **shared), results)
