"""`maskgct serve` as a process."""

import os
import subprocess
import sys
from contextlib import contextmanager
from types import SimpleNamespace

import httpx

ASR, SETTING = "openai/whisper-tiny", "t2s.temperature=0.6"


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
