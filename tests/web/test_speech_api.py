"""The speech API, with real clients, many at once."""

import base64
import http.client
import io
import json
import os
import subprocess
import threading
import wave
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import openai
import pytest
import soundfile
from servers import SETTING, serving
from starlette.responses import PlainTextResponse
from starlette.testclient import TestClient

from maskgct_plugin import MaskGCTError, Request
from maskgct_plugin.audio.recording import Recording
from maskgct_plugin.web import api
from maskgct_plugin.web import server as server_module
from maskgct_plugin.web import worker as worker_module
from maskgct_plugin.web.answers import Facts
from maskgct_plugin.web.guard import Guard
from maskgct_plugin.web.voices import Voices

KEY = "a key for the tests"
LONG = {"input": "We walked along the river all day. " * 110, "voice": "Ann"}
SHORT = {"input": "Good day.", "voice": "Ann"}


def posted(server, body, path="/v1/audio/speech", kind="application/json", unsent=0):
    """A connection whose request has gone out, but for its last `unsent` bytes."""
    connection = http.client.HTTPConnection(server.url.removeprefix("http://"), timeout=300)
    headers = {"Content-Type": kind, "Content-Length": str(len(body) + unsent)}
    connection.request("POST", path, body, headers)
    return connection


@pytest.fixture
def client(server):
    return openai.OpenAI(base_url=f"{server.url}/v1", api_key="none", http_client=server.http)


def test_the_official_client_gets_audio(client):
    def audio(kind, **options):
        text = "Good day to you. {pause 0.1} Bye."
        asked = {"model": "tts-1", "voice": "ann", "input": text, "response_format": kind}
        return client.audio.speech.create(**asked, **options, extra_body={"seed": 1}).content

    samples = len(audio("pcm")) // 2
    for kind in ("mp3", "opus", "aac"):
        heard = Recording.decode(io.BytesIO(audio(kind)), 30, "it")
        assert heard.seconds == pytest.approx(samples / 24_000, abs=0.12)
    # These two state their length before it is made.
    with wave.open(io.BytesIO(audio("wav"))) as file:
        assert file.getnframes() == samples
    assert len(soundfile.read(io.BytesIO(audio("flac")))[0]) == samples
    assert len(audio("pcm", speed=0.5)) // 2 == pytest.approx(2 * samples, abs=2_500)
    (model,) = client.models.list()
    assert model.id == "nano" and model.created and model.owned_by
    with pytest.raises(openai.BadRequestError, match="no voice 'Bob'; saved: Ann"):
        client.audio.speech.create(model="tts-1", voice="Bob", input="Hi.")


def test_events_hold_the_same_audio_a_piece_at_a_time(client):
    asked = {"model": "gpt-4o-mini-tts", "voice": "ash", "response_format": "pcm"}
    asked |= {"input": "One. {pause} Two.", "extra_body": {"seed": 1}}
    with client.audio.speech.with_streaming_response.create(**asked, stream_format="sse") as answer:
        *deltas, done = (json.loads(line[6:]) for line in answer.iter_lines() if line)
    assert [delta["type"] for delta in deltas] == ["speech.audio.delta"] * 2
    audio = b"".join(base64.b64decode(delta["audio"]) for delta in deltas)
    assert audio == client.audio.speech.create(**asked).content
    assert done["type"] == "speech.audio.done" and done["usage"]["total_tokens"] > 50


@pytest.mark.parametrize(
    ("body", "warning"),
    [
        ({"model": "gpt-4o-mini-tts", "voice": "marin", "instructions": "None", "speed": 1}, ""),
        ({"model": "tts-1", "voice": "Alloy", "stream": False, "response_format": None}, ""),
        ({"voice": "nova", "instructions": "Be sad."}, "follows no instructions"),
        ({"voice": {"id": "Ann"}, "input": "Hi 🙂"}, "has no reading"),
        *(({"input": text}, "the text") for text in ("🙂", "---", "\n", "...")),
    ],
)
def test_what_other_clients_send_gets_audio(body, warning, server):
    answer = server.http.post("/v1/audio/speech", json={"input": "Hi."} | body)
    assert answer.headers["X-Voice"] == "Ann" and answer.headers["Content-Type"] == "audio/mpeg"
    told = answer.headers.get("X-Warnings", "")
    assert warning in told and bool(told) == bool(warning)
    heard, _ = soundfile.read(io.BytesIO(answer.content))
    assert len(heard) > 7_000 and (heard.std() < 1e-3) == (warning == "the text")


def test_open_webui_finds_its_lists(server):
    assert {"id": "Ann", "name": "Ann"} in server.http.get("/v1/audio/voices").json()["voices"]
    assert server.http.get("/v1/audio/models").json()["models"][0]["name"] == "nano"


def test_voice_agents_work_with_their_defaults(server, pytestconfig):
    if not (python := pytestconfig.getoption("agents")):
        pytest.skip("needs a Python that has LiveKit and Pipecat: --agents")
    script = Path(__file__).with_name("voice_agents.py")
    seconds = json.loads(subprocess.check_output([python, script, f"{server.url}/v1"]))
    assert 2 < seconds["pipecat"] < 8
    assert seconds["livekit"] == pytest.approx(seconds["pipecat"], abs=0.3)


def test_the_default_voice_is_the_chosen_or_the_oldest(nano, voice, tmp_path, cli):
    def heard(name, chosen=None):
        service = api.Service(nano, "nano", nano.preset(), Voices(tmp_path), chosen)
        service.prepare(api._Asked(input="Hi.", voice=name), facts := Facts({}))
        return facts.headers["X-Voice"]

    with pytest.raises(MaskGCTError, match="no voice is saved"):
        heard("alloy")
    for age, name in enumerate(["Ann", "echo", "Zoe"]):
        voice.save(tmp_path / f"{name}.safetensors")
        os.utime(tmp_path / f"{name}.safetensors", (9 - age, 9 - age))
    assert [heard("alloy"), heard("alloy", "Ann"), heard("echo", "Ann")] == ["Zoe", "Ann", "echo"]
    status, _, err = cli("serve", "--port", 0, "--voices", tmp_path, "--default-voice", "Bob")
    assert status == 1 and "there is no voice 'Bob'" in err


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
        ({"input": "Hi.", "voice": "Ann", "sped": 2}, 400, "sped"),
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


def test_a_long_request_streams_while_short_ones_are_answered(server):
    long = posted(server, json.dumps(LONG | {"response_format": "pcm"}))
    answer = long.getresponse()
    assert any(answer.read(48_000))
    assert server.http.post("/v1/audio/speech", json=SHORT).status_code == 200
    long.sock.settimeout(0.001)
    with pytest.raises(TimeoutError):
        answer.read()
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
        waiting, speaking = posted(server, *upload, unsent=999), posted(server, json.dumps(LONG))
        begun = speaking.getresponse()
        assert server.http.post("/v1/audio/speech", json=SHORT).status_code == 200
        for connection in aborted:
            connection.close()
        assert server.http.get("/v1/models").status_code == 200
        server.process.terminate()
        answer = waiting.getresponse()
        assert answer.status == 503 and b"the server is stopping" in answer.read()
        with pytest.raises(http.client.IncompleteRead):  # it does not pass for whole
            begun.read()
        server.process.wait()


def test_waiting_requests_are_one_batch_and_the_queue_is_bounded(nano, voice, monkeypatch):
    monkeypatch.setattr(worker_module, "MAX_WAITING", 4)
    generate, sizes, busy, free = nano.generate, [], threading.Event(), threading.Event()

    pieces = []

    def ask():
        return worker.speak(lambda: nano.prepare("Hi.", voice=voice, preset="fast"), pieces.append)

    monkeypatch.setattr(nano, "generate", lambda r, p: (sizes.append(len(r)), generate(r, p))[1])
    worker = worker_module.Worker(nano)
    worker.run(lambda _: (busy.set(), free.wait()), lambda *_: None)
    busy.wait()
    answers = [ask() for _ in range(3)]
    with pytest.raises(worker_module.BusyError):
        ask()
    answers.pop().cancel()
    free.set()
    assert all(answer.result() for answer in answers) and sizes == [2] == [len(pieces)]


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
