"""`maskgct serve` as a process: OpenAI's own client, many clients at once, and Chromium."""

import http.client
import io
import json
import os
import re
import select
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from types import SimpleNamespace

import httpx
import numpy as np
import openai
import pytest
import soundfile
from playwright.sync_api import expect
from starlette.responses import PlainTextResponse
from starlette.testclient import TestClient

from maskgct_plugin import MaskGCT, Request
from maskgct_plugin.audio.recording import Recording
from maskgct_plugin.choices import PRESETS
from maskgct_plugin.web import server as server_module
from maskgct_plugin.web import worker as worker_module
from maskgct_plugin.web.actions import RECORDED
from maskgct_plugin.web.guard import Guard

ASR, SETTING = "openai/whisper-tiny", "t2s.temperature=0.6"
KEY = "a key for the tests"
UPLOAD = re.compile(r"/gradio_api/upload(\?|$)")


LONG = {"input": "We walked along the river all day. " * 110, "voice": "Ann"}
SHORT = {"input": "Good day.", "voice": "Ann"}


@contextmanager
def serving(voice, folder, preset="fast"):
    voice.save(folder / "voices/Ann.safetensors")
    voice.save(folder / "private.safetensors")
    (folder / "tmp").mkdir()
    command = [sys.executable, "-m", "maskgct_plugin", "serve", "--model", "nano", "--port", "0"]
    with (
        (folder / "log").open("w") as log,
        subprocess.Popen(
            [*command, "--preset", preset, "--asr", ASR, "--set", SETTING],
            cwd=folder,
            stdout=subprocess.PIPE,
            stderr=log,
            text=True,
            env={**os.environ, "TMPDIR": str(folder / "tmp")},
        ) as process,
    ):
        try:
            url = process.stdout.readline().split()[4]
            with httpx.Client(base_url=url, timeout=300, trust_env=False) as client:
                yield SimpleNamespace(url=url, http=client, folder=folder, process=process)
        finally:
            process.terminate()
    assert url.startswith("http://127.0.0.1:") and not list(folder.glob("tmp/maskgct-*"))
    assert process.returncode == 0 and "Traceback" not in (folder / "log").read_text()


@pytest.fixture(scope="module")
def server(voice, tmp_path_factory):
    with serving(voice, tmp_path_factory.mktemp("server")) as running:
        yield running


def posted(server, body, path="/v1/audio/speech", kind="application/json", unsent=0):
    """A connection whose request has gone out, but for its last `unsent` bytes."""
    connection = http.client.HTTPConnection(server.url.removeprefix("http://"), timeout=300)
    headers = {"Content-Type": kind, "Content-Length": str(len(body) + unsent)}
    connection.request("POST", path, body, headers)
    return connection


def test_the_official_client_gets_audio(server):
    client = openai.OpenAI(base_url=f"{server.url}/v1", api_key="none", http_client=server.http)

    def seconds(**options):
        answer = client.audio.speech.create(
            model="tts-1", voice="ann", input="Good day to you.", **options
        )
        if options.get("response_format") == "pcm":
            return len(answer.content) / 48_000
        return Recording.decode(io.BytesIO(answer.content), 30, "it").seconds

    usual = seconds()
    for kind in ("wav", "flac", "opus", "aac", "pcm"):
        assert seconds(response_format=kind) == pytest.approx(usual, abs=0.12)
    assert seconds(response_format="wav", speed=0.5) == pytest.approx(2 * usual, abs=0.12)
    assert [model.id for model in client.models.list()] == ["nano"]
    with pytest.raises(openai.BadRequestError, match="no voice 'alloy'; saved: Ann"):
        client.audio.speech.create(model="tts-1", voice="alloy", input="Hi.")


def test_sixteen_clients_each_get_their_own_answer(server, nano, voice):
    good = [
        {"input": f"Number {n}.", "voice": "Ann", "seed": n, "response_format": "wav"}
        for n in range(8)
    ]
    bad = [
        ({"input": "Hi.", "voice": "../private"}, 400, "there is no voice"),
        ({"input": "Привет", "voice": "Ann"}, 400, "not English"),
        ({"input": "a" * 4097, "voice": "Ann"}, 400, "at most 4096"),
        ({"input": "a" * 2**20, "voice": "Ann"}, 413, "over the limit"),
        ({"input": "Hi {pause 600}" * 9, "voice": "Ann"}, 400, "at most 3600 s"),
        ({"input": "Hi.", "voice": "Ann", "instructions": "Be sad."}, 400, "instructions"),
        ({"input": "Hi.", "voice": "Ann", "speed": 9}, 400, "speed"),
        ([], 400, "not valid"),
    ]
    bodies = [body for pair in zip(good, (body for body, *_ in bad), strict=True) for body in pair]
    with ThreadPoolExecutor(16) as pool:
        answers = list(
            pool.map(lambda body: server.http.post("/v1/audio/speech", json=body), bodies)
        )
    wanted = nano.synthesize_batch(
        [Request(b["input"], voice, seed=b["seed"]) for b in good],
        nano.preset("fast").with_settings([SETTING]),
    )
    for answer, speech in zip(answers[::2], wanted, strict=True):
        np.testing.assert_allclose(
            soundfile.read(io.BytesIO(answer.content))[0], speech.audio, atol=1e-4
        )
    for answer, (_, status, message) in zip(answers[1::2], bad, strict=True):
        assert answer.status_code == status and message in answer.json()["error"]["message"]


def test_a_warning_reaches_the_client(server):
    answer = server.http.post("/v1/audio/speech", json={"input": "Hi 🙂", "voice": {"id": "Ann"}})
    assert "has no reading" in answer.headers["X-Warnings"]


def test_no_path_that_a_request_names_is_read(server):
    private = str(server.folder / "private.safetensors")
    assert server.http.get(f"/gradio_api/file={private}").status_code == 403
    for path in (private, f"{server.url}/config"):
        data = [{"path": path, "meta": {"_type": "gradio.FileData"}}]
        answer = server.http.post("/gradio_api/queue/join", json={"data": data, "fn_index": 0})
        assert answer.status_code == 403 and "uploaded, not named" in answer.text


def test_the_guard_asks_for_the_key_and_turns_other_sites_away(tmp_path):
    def status(key, method="GET", path="/", **options):
        guard = Guard(PlainTextResponse("in"), key, "127.0.0.1", tmp_path)
        return TestClient(guard, "http://localhost").request(method, path, **options).status_code

    assert [status(KEY), status(KEY, auth=("me", "wrong")), status(KEY, auth=("me", KEY))] == [
        401,
        401,
        200,
    ]
    assert status(KEY, headers={"Authorization": f"Bearer {KEY}", "Host": "studio.test"}) == 200
    assert [status(None), status(None, headers={"Host": "other.test"})] == [200, 403]
    assert status(None, headers={"Origin": "http://other.test"}) == 403
    assert status(None, "POST", "/gradio_api/upload", headers={"Content-Length": str(2**30)}) == 413


def test_another_address_needs_a_key(cli, monkeypatch):
    monkeypatch.delenv("MASKGCT_API_KEY", raising=False)
    status, _, err = cli("serve", "--model", "nano", "--host", "0.0.0.0")
    assert status == 1 and "needs a key" in err


def test_a_short_request_does_not_wait_for_a_long_ones_end(server):
    long = posted(server, json.dumps(LONG | {"response_format": "pcm"}))  # which is sent at once
    for _ in range(2):
        assert server.http.post("/v1/audio/speech", json=SHORT).status_code == 200
    assert not select.select([long.sock], [], [], 0)[0]
    long.close()


def test_clients_that_have_gone_keep_no_place(server):
    for _ in range(2):
        gone = [posted(server, json.dumps(LONG)) for _ in range(worker_module.MAX_WAITING - 2)]
        assert server.http.get("/v1/models").status_code == 200
        for connection in gone:
            connection.close()
        assert server.http.post("/v1/audio/speech", json=SHORT).status_code == 200


def test_aborted_uploads_and_a_stop_in_mid_request_leave_no_traceback(voice, tmp_path):
    form = '--b\r\nContent-Disposition: form-data; name="files"; filename="a.wav"\r\n\r\nRIFF'
    upload = form, "/gradio_api/upload", "multipart/form-data; boundary=b"
    with serving(voice, tmp_path) as server:
        aborted = [posted(server, *upload, unsent=999), posted(server, "{", unsent=999)]
        waiting = [posted(server, json.dumps(LONG)), posted(server, *upload, unsent=999)]
        assert server.http.post("/v1/audio/speech", json=SHORT).status_code == 200
        for connection in aborted:
            connection.close()
        assert server.http.get("/v1/models").status_code == 200
        server.process.terminate()
        for connection in waiting:
            answer = connection.getresponse()
            assert answer.status == 503 and b"the server is stopping" in answer.read()
        server.process.wait()


def test_waiting_requests_are_one_batch_and_the_queue_is_bounded(nano, voice, monkeypatch):
    monkeypatch.setattr(worker_module, "MAX_WAITING", 4)
    generate, sizes, busy, free = nano.generate, [], threading.Event(), threading.Event()

    def ask():
        return worker.speak(lambda: nano.prepare("Hi.", voice=voice, preset="fast"))

    monkeypatch.setattr(nano, "generate", lambda r, p: (sizes.append(len(r)), generate(r, p))[1])
    worker = worker_module.Worker(nano)
    worker.run(lambda _: (busy.set(), free.wait()), lambda *_: None)
    busy.wait()
    answers = [ask() for _ in range(3)]
    with pytest.raises(worker_module.BusyError):
        ask()
    answers.pop().cancel()
    free.set()
    assert all(answer.result()[0].seconds > 0.5 for answer in answers) and sizes == [2]


def test_a_cancelled_task_ends_at_its_next_step(nano):
    worker, steps, begun, cancelled = (
        worker_module.Worker(nano),
        [],
        *(threading.Event() for _ in "ab"),
    )

    def task(progress):
        for step in range(9):
            steps.append(step)
            begun.set()
            cancelled.wait()
            progress("Working", step, 9)

    answer = worker.run(task, lambda *_: None)
    begun.wait()
    answer.cancel()
    cancelled.set()
    assert worker.run(lambda _: "next", lambda *_: None).result() == ("next", [])
    assert worker.is_idle_within(60) and steps == [0]


def test_old_files_are_swept(tmp_path):
    for name in ("old", "new"):
        (tmp_path / name).mkdir()
    os.utime(tmp_path / "old", (0, 0))
    server_module.sweep(tmp_path)
    assert [path.name for path in tmp_path.iterdir()] == ["new"]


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
