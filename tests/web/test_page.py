"""The studio page, in Chromium."""

import csv
import io
import logging
import re
import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from unittest import mock

import av
import httpx
import numpy as np
import pytest
import soundfile
from playwright.sync_api import expect
from servers import ASR, SETTING

from maskgct_plugin import MaskGCT, Voice
from maskgct_plugin.audio.recording import Recording
from maskgct_plugin.checkpoints import hub
from maskgct_plugin.choices import PRESETS
from maskgct_plugin.errors import OUT_OF_MEMORY
from maskgct_plugin.synthesis import asr
from maskgct_plugin.web import server as server_module
from maskgct_plugin.web.api import Service
from maskgct_plugin.web.library import NEW
from maskgct_plugin.web.terms import in_page_terms
from maskgct_plugin.web.voices import Voices

UPLOAD = re.compile(r"/gradio_api/upload(\?|$)")
VOICE = "A recording of the voice"
PATIENCE = 90_000
SHARES_SERVER = pytest.mark.xdist_group("server")


@pytest.fixture(scope="module")
def tts():
    return MaskGCT.from_pretrained("nano", device="cpu", asr=ASR)


@pytest.fixture
def serve(tts, voice, tmp_path, monkeypatch):
    """Start the server in this process, where a test can watch its model. It gives its address."""
    monkeypatch.setenv("GRADIO_TEMP_DIR", "")  # which the server sets
    monkeypatch.setattr(server_module, "gc", mock.Mock())
    monkeypatch.setattr(server_module, "_LAST_PIECE_SECONDS", None)  # or it could end the process
    voice.save(tmp_path / "voices/Ann.safetensors")
    is_over = threading.Event()

    class Server(server_module.Server):
        async def on_tick(self, counter):
            return await super().on_tick(counter) or is_over.is_set()

    def start(preset="fast"):
        service = Service(tts, "nano", tts.preset(preset), Voices(tmp_path / "voices"), None)
        listener = stack.enter_context(socket.create_server(("127.0.0.1", 0)))
        running = stack.enter_context(ThreadPoolExecutor(1))
        stack.callback(running.submit(server_module.serve, service, listener, None).result)
        stack.callback(is_over.set)
        return f"http://127.0.0.1:{listener.getsockname()[1]}"

    monkeypatch.setattr(server_module, "Server", Server)
    with ExitStack() as stack:
        yield start


@pytest.fixture
def heard(tts, monkeypatch):
    """It counts the runs of ASR."""
    model = tts.synthesizer.asr
    monkeypatch.setattr(model, "transcribe", spy := mock.Mock(wraps=model.transcribe))
    return spy


def load(page, url):
    """The page's last step at loading is to list the voices."""
    page.set_default_timeout(PATIENCE)
    with page.expect_response("**/run/predict*"):
        page.goto(url)


def unfold(control, field):
    """Gradio sets the fields that it has just made to their first values, a frame later."""
    control.click()
    field.wait_for()
    field.evaluate("() => new Promise(r => requestAnimationFrame(() => requestAnimationFrame(r)))")


def open_tab(page, name):
    button = page.get_by_role("button", name=f"{name} the")
    unfold(page.get_by_role("tab", name=name), button)


def field(page, label):
    return page.get_by_label(label, exact=True).filter(visible=True)


def choose(page, name):
    page.get_by_role("radio", name=name, exact=True).check()


def block(page, label):
    return page.locator(
        ".block:not(:has(.block))", has=page.get_by_test_id("block-label").filter(has_text=label)
    )


def upload(page, label, file):
    with page.expect_response(UPLOAD):
        block(page, label).locator("input[type=file]").first.set_input_files(file)
    block(page, label).get_by_role("button", name="Clear").first.wait_for()


def clear(page, label):
    block(page, label).get_by_role("button", name="Clear").first.click()


def message(page, text, role="status"):
    page.get_by_role(role).filter(has_text=re.compile(text, re.DOTALL), visible=True).wait_for()


@contextmanager
def whole_job(page):
    """Wait for the end of the job's event stream, before which Gradio takes no other click."""

    def note(request):
        if "/queue/data" in request.url:
            page.evaluate("window.hasEnded = true")

    page.evaluate("window.hasEnded = false")
    with ExitStack() as stack:
        for event in ("requestfinished", "requestfailed"):  # the page may be first to close it
            page.on(event, note)
            stack.callback(page.remove_listener, event, note)
        yield
        page.wait_for_function("window.hasEnded")


def press(page, button, answer, role="status"):
    with whole_job(page):
        page.get_by_role("button", name=button).click()
    message(page, answer, role)


def download(link, folder):
    with link.page.expect_download() as started:
        link.click()
    started.value.save_as(path := folder / started.value.suggested_filename)
    return path


def result_of(page, button, answer, folder):
    press(page, button, answer)
    return Recording.read(download(field(page, "Download").last, folder), 60)


def write_webm(path, recording, with_picture=False):
    with av.open(path, "w") as file:
        sound = file.add_stream("libopus", 48_000, layout="mono")
        if with_picture:
            picture = file.add_stream("libvpx", 1, width=16, height=16)
            for _ in range(round(recording.seconds)):
                black = av.VideoFrame.from_ndarray(np.zeros((16, 16, 3), np.uint8))
                file.mux(picture.encode(black))
        frame = av.AudioFrame.from_ndarray(recording.at_rate(48_000)[None], "flt", "mono")
        frame.rate, frame.pts = 48_000, 0
        file.mux([*sound.encode(frame), *sound.encode(None)])
    return path


def write_srt(path, *cues):
    times = "00:00:{:06.3f} --> 00:00:{:06.3f}"
    path.write_text(
        "".join(f"{n}\n{times.format(*c[:2])}\n{c[2]}\n\n" for n, c in enumerate(cues, 1)), "utf-8"
    )
    return path


def test_a_recording_is_tried_and_outlasts_a_reload(serve, page, voice, heard, tmp_path):
    load(page, url := serve())
    text, said = field(page, "Text"), field(page, "What it says")
    text.fill("Hello, and welcome.")
    press(page, "Speak the text", "There is no voice yet", "alert")
    upload(page, VOICE, write_webm(tmp_path / "me.webm", voice.recording))
    usual = result_of(page, "Speak the text", "Seed", tmp_path)
    expect(said).to_have_value(re.compile("morning train"))
    expect(page.get_by_role("alert")).to_have_count(0)

    load(page, url)
    expect(text).to_have_value("Hello, and welcome.")
    expect(said).to_have_value(re.compile("morning train"))
    page.get_by_label("number input for Speed").fill("0.5")
    slow = result_of(page, "Speak the text", "Seed", tmp_path)
    assert slow.seconds == pytest.approx(2 * usual.seconds, abs=0.1) and heard.call_count == 1

    clear(page, VOICE)
    expect(said).to_have_value("")
    said.fill("Typed before its recording.")
    soundfile.write(tmp_path / "my prompt.wav", np.zeros(24_000), 24_000)
    upload(page, VOICE, tmp_path / "my prompt.wav")
    press(page, "Speak the text", "^The recording of the voice “my prompt.wav” is silent", "alert")
    expect(said).to_have_value("Typed before its recording.")
    expect(page.get_by_text("s of speech").or_(block(page, "Result"))).to_be_hidden()


def test_a_voice_is_kept_for_all_tabs_and_deleted(serve, page, prompt, tmp_path):
    load(page, url := serve())
    load(other := page.context.new_page(), url)
    page.bring_to_front()  # a tab behind another gets one frame a second
    ann = (tmp_path / "voices/Ann.safetensors").read_bytes()
    upload(page, VOICE, prompt[0])
    field(page, "What it says").fill(prompt[1])
    for name, refusal in {"aNN": "already a voice 'Ann'", "../Bob": "A name cannot"}.items():
        field(page, "Name").fill(name)
        press(page, "Keep the voice", refusal, "alert")
    field(page, "Name").fill(" Zoë  2.0 ")
    press(page, "Keep the voice", "Zoë 2.0 is kept")
    expect(page.get_by_role("radio", name="Zoë 2.0")).to_be_checked()
    expect(block(page, VOICE)).to_be_hidden()
    assert Voice.load(tmp_path / "voices/Zoë 2.0.safetensors").text == prompt[1]
    assert "Zoë 2.0" in httpx.get(f"{url}/v1/audio/voices", trust_env=False).text

    other.bring_to_front()
    other.evaluate("dispatchEvent(new Event('focus'))")
    choose(other, "Zoë 2.0")
    field(other, "Text").fill("Hello.")
    page.bring_to_front()
    page.once("dialog", lambda question: question.dismiss())
    page.get_by_role("button", name="Delete the voice").click()

    open_tab(page, "Convert")
    field(page, "Record audio").click()
    page.get_by_role("button", name="Record", exact=True).click()
    page.wait_for_timeout(2500)  # of the microphone's sound
    with page.expect_response(UPLOAD):
        page.get_by_role("button", name="Stop", exact=True).click()
    field(page, "Trim audio to selection").wait_for()
    assert result_of(page, "Convert the recording", "Seed", tmp_path).seconds > 0.5

    page.once("dialog", lambda question: question.accept())
    page.get_by_role("button", name="Delete the voice").click()
    message(page, "Zoë 2.0 is deleted")
    expect(page.get_by_role("radio", name=NEW)).to_be_checked()
    other.bring_to_front()
    press(other, "Speak the text", "'Zoë 2.0' has been deleted", "alert")
    assert [file.read_bytes() for file in tmp_path.rglob("*.safetensors")] == [ann]


def test_a_job_tells_what_it_does_is_sent_once_and_stops(
    serve, tts, page, prompt, heard, monkeypatch, caplog
):
    whisper, steps, joins = tts.synthesizer.asr.whisper, threading.Semaphore(0), []

    def download_slowly(*_):
        steps.acquire(timeout=PATIENCE / 1000)
        hub.log.info("Downloading Whisper: 967 MB")
        steps.acquire(timeout=PATIENCE / 1000)
        return whisper

    tts.synthesizer.asr.release()
    monkeypatch.setattr(asr, "Whisper", download_slowly)
    caplog.set_level(logging.INFO, hub.log.name)
    load(page, serve())
    page.on("request", lambda request: "/queue/join" in request.url and joins.append(request))
    upload(page, VOICE, prompt[0])
    field(page, "Text").fill("Hello.")
    (button := page.get_by_role("button", name="Speak the text")).dblclick()
    message(page, "Loading the speech recognition model")
    steps.release()
    message(page, "Downloading Whisper: 967 MB")
    assert "%" not in page.locator("body").inner_text()
    with whole_job(page):
        page.get_by_role("button", name="Stop").click()
    message(page, "Stopped")
    steps.release()
    button.dispatch_event("click", {"detail": 2})  # a second click that comes after the job's end
    choose(page, "Ann")
    press(page, "Speak the text", "Seed")  # whose turn comes after any that the first job takes
    assert len(joins) == 2 and not heard.called

    heard.side_effect = RuntimeError("a fault of ours")
    choose(page, NEW)
    press(page, "Speak the text", "^The server could not do this", "alert")
    expect(button).to_be_enabled()


def test_the_dub_tab_on_a_phone(serve, page, voice, tmp_path):
    page.set_viewport_size({"width": 390, "height": 800})
    page.on("dialog", lambda _: pytest.fail("a cue ran as a script"))
    load(page, serve())
    choose(page, "Ann")
    open_tab(page, "Dub")
    bad = (1, 2, "Привет ${1+1} --source"), (3, 4, "Fine."), (5, 6, "Hi {pause 5s} there.")
    upload(page, "Subtitles: SRT", write_srt(tmp_path / "bad.srt", *bad))
    faults = r"^“bad.srt”, line 3: .*Привет \$\{1\+1\} --source.*“bad.srt”, line 11: "
    press(page, "Dub the subtitles", faults, "alert")

    clear(page, "Subtitles: SRT")
    music = [(n / 40, (n + 1) / 40, "(music)") for n in range(36)]
    long, script = "This line is far too long for its slot.", "Hi <img src=x onerror=alert(1)>"
    cues = write_srt(tmp_path / "a.srt", *music, (1, 1.3, long), (1.4, 5, script))
    upload(page, "Subtitles: SRT", cues)
    upload(page, "The original, if any", write_webm(tmp_path / "a.webm", voice.recording, True))
    over_original = result_of(page, "Dub the subtitles", "Seed", tmp_path)
    shown = page.get_by_role("listitem").filter(visible=True)
    expect(shown).to_have_text([re.compile(f"{long}.*into cue 38"), re.compile("<img.*drowned")])
    assert all(300 < item.bounding_box()["width"] < 390 for item in shown.all())
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    report = download(page.locator("a[download='report.csv']"), tmp_path)
    assert len(list(csv.reader(report.read_text("utf-8-sig").splitlines()))) == 39
    with av.open(download(page.locator("a[download='dub.webm']"), tmp_path)) as video:
        assert (len(video.streams.video), len(video.streams.audio)) == (1, 2)

    choose(page, NEW)  # of which there is none
    choose(page, "The original's voices")
    press(page, "Dub the subtitles", "Upload the original's subtitles", "alert")
    upload(page, "The original's subtitles", write_srt(tmp_path / "en.srt", (0, 5.5, voice.text)))
    choose(page, "Music and effects")
    soundfile.write(tmp_path / "music.wav", np.full(6 * 8000, 0.01), 8000)
    upload(page, "The music and effects", tmp_path / "music.wav")
    assert result_of(page, "Dub the subtitles", "Seed", tmp_path).rate == 8000
    choose(page, "Nothing")
    alone = result_of(page, "Dub the subtitles", "Seed", tmp_path)
    assert over_original.samples[: over_original.rate // 2].any()
    assert not alone.samples[: alone.rate // 2].any()


def test_the_edit_tab_fills_in_what_it_hears(serve, page, prompt, heard, tmp_path):
    load(page, serve())
    open_tab(page, "Edit")
    old, new = field(page, "It says"), field(page, "It should say")
    upload(page, "The recording to edit", prompt[0])
    press(page, "Transcribe it", "Now change the words")
    for box in (old, new):
        expect(box).to_have_value(re.compile("morning train.*books"))
    press(page, "Edit the recording", "has the same words", "alert")
    assert heard.call_count == 1

    old.fill("")
    new.fill("The yellow train was late again")
    field(page, "Seed").fill("7")
    edited = result_of(page, "Edit the recording", "'morning' is now 'yellow'.*Seed 7", tmp_path)
    assert edited.rate == 22_050 and edited.seconds > 5
    expect(old).to_have_value(re.compile(r"^The morning train was late again\W*$"))


@pytest.mark.parametrize(
    ("ours", "shown"),
    [
        (OUT_OF_MEMORY, "The GPU is out of memory."),
        (
            "the ASR model found no words in the prompt; give them as --prompt-text",
            "The ASR model found no words in the recording of the voice; "
            "type the words in “What it says”.",
        ),
        (
            "'a' was not recognised: try another seed or more samples (--best-of)",
            "'a' was not recognised: try another seed.",
        ),
        (
            "the prompt's 4 phones in \"the prompt's phones: --x\"; write {word=phones}",
            "The recording of the voice's 4 speech sounds in \"the prompt's phones: --x\"; "
            "write {word=IPA}.",
        ),
        ("not spoken: (phones ring)", "Not spoken: (phones ring)."),
    ],
)
def test_messages_are_reworded_but_for_the_users_own_text(ours, shown, tmp_path):
    assert in_page_terms(ours, tmp_path) == shown


def test_a_short_event_can_neither_name_a_file_nor_start_a_job(server):
    def post(event, data):
        body = {"fn_index": event["id"], "data": data}
        return server.http.post("/gradio_api/run/predict", json=body)

    events = [e for e in server.http.get("/config").json()["dependencies"] if e["backend_fn"]]
    short = next(event for event in events if not event["queue"])
    assert post(short, [{"path": str(server.folder / "private.safetensors")}]).status_code == 403
    assert post(next(event for event in events if event["queue"]), []).status_code == 404


@pytest.mark.parametrize(
    "name", [pytest.param(n, marks=[SHARES_SERVER] * (n == "fast")) for n in PRESETS]
)
def test_every_entry_point_gives_the_same_samples(
    name, tts, serve, voice, prompt, page, cli, tmp_path, request, monkeypatch
):
    text = "It was late. We walked."
    shared = {"seed": 5, "preset": tts.preset(name).with_settings([SETTING])}
    samples, rate = soundfile.read(prompt[0])
    soundfile.write(style := tmp_path / "style.wav", samples[: 3 * rate], round(0.9 * rate))
    (tmp_path / "list.csv").write_text(f"id,text\nbatch,{text}\n")

    def by_commands(*given):
        given += ("--model", "nano", "--asr", ASR, "--seed", 5, "--preset", name, "--set", SETTING)
        assert cli("synthesize", "--text", text, "--out", tmp_path / "one.wav", *given)[0] == 0
        assert cli("batch", tmp_path / "list.csv", "--out-dir", tmp_path, *given)[0] == 0
        return [soundfile.read(tmp_path / file)[0] for file in ("one.wav", "batch.wav")]

    def assert_all_are(speech, others):
        speech.save(tmp_path / "python.wav")
        others.append(result_of(page, "Speak the text", "Seed 5", tmp_path).samples)
        for other in others:
            np.testing.assert_allclose(other, soundfile.read(tmp_path / "python.wav")[0], atol=1e-4)

    # One preset is enough to show that the command hands its options on.
    url = request.getfixturevalue("server").url if name == "fast" else serve(shared["preset"])
    load(page, url)
    field(page, "Text").fill(text)
    unfold(page.get_by_role("button", name="More"), block(page, "A recording of the manner"))
    field(page, "Seed").fill("5")
    choose(page, "Ann")
    body = {"input": text, "voice": "Ann", "seed": 5, "response_format": "wav"}
    answer = httpx.post(f"{url}/v1/audio/speech", json=body, timeout=300, trust_env=False)
    results = by_commands("--voice", tmp_path / "voices/Ann.safetensors")
    results.append(soundfile.read(io.BytesIO(answer.content))[0])
    assert_all_are(tts.synthesize(text, voice=voice, **shared), results)

    if name in ("studio", "paper"):  # they prepare a recording as `fast` does
        return
    monkeypatch.setattr(asr, "Whisper", mock.Mock(return_value=tts.synthesizer.asr.whisper))
    choose(page, NEW)
    upload(page, VOICE, prompt[0])
    upload(page, "A recording of the manner", style)
    field(page, "What it says").fill(prompt[1])
    results = by_commands(
        "--prompt", prompt[0], "--prompt-text", prompt[1], "--style-prompt", style
    )
    assert_all_are(tts.synthesize(text, *prompt, style_prompt=style, **shared), results)
