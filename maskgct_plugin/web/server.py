"""The page and the API as one application, on a socket that is already bound."""

import contextlib
import gc
import os
import shutil
import socket
import tempfile
import threading
import time
from pathlib import Path

import fastapi
import gradio as gr
import uvicorn

from maskgct_plugin.web.actions import Actions
from maskgct_plugin.web.api import Service, speech_api
from maskgct_plugin.web.guard import MAX_UPLOAD_BYTES, Guard
from maskgct_plugin.web.page import build_page
from maskgct_plugin.web.stopping import Server, Stoppable
from maskgct_plugin.web.worker import Worker

_KEPT_SECONDS, _KEPT_BYTES = 6 * 3600, 8 << 30  # of uploads and results
_SWEEP_SECONDS = 30
_LAST_PIECE_SECONDS = 3
_MOST_CONNECTIONS = 512
_SWEPT_AFTER_OBJECTS = 700  # Python's usual, which the command raises for its imports


def serve(service: Service, listener: socket.socket, key: str | None) -> None:
    tts, model, preset, voices = service.tts, service.model, service.preset, service.voices
    address, port = listener.getsockname()[:2]
    with tempfile.TemporaryDirectory(prefix="maskgct-") as made:
        scratch, worker = Path(made).resolve(), Worker(tts)
        os.environ.update(GRADIO_TEMP_DIR=str(scratch), GRADIO_ANALYTICS_ENABLED="False")
        threading.Thread(target=_keep_sweeping, args=[scratch], daemon=True).start()
        app = fastapi.FastAPI(openapi_url=None)
        app.include_router(speech_api(worker, service))
        gr.mount_gradio_app(
            app,
            build_page(
                worker, Actions(tts, voices, preset.replace(opening_seconds=None), scratch), model
            ),
            "/",
            # Its usual fonts come from Google.
            theme=gr.themes.Default(font=["system-ui", "sans-serif"], font_mono=["monospace"]),
            footer_links=[],
            run_history=False,
            max_file_size=MAX_UPLOAD_BYTES,
            show_error=False,
            ssr_mode=False,
            enable_monitoring=False,
            mcp_server=False,
        )
        guarded = Stoppable(Guard(app, key, address, scratch))
        config = uvicorn.Config(
            guarded,
            ws="none",
            log_level="warning",
            limit_concurrency=_MOST_CONNECTIONS,
            timeout_graceful_shutdown=3,
        )
        url = f"http://{f'[{address}]' if ':' in address else address}:{port}"
        print(f"The studio is at {url} and the API at {url}/v1", flush=True)
        print(f"Voices in {voices.folder}: {', '.join(voices.names()) or 'none yet'}", flush=True)
        if default := service.default_voice():
            print(f"OpenAI's voices, such as alloy, mean {default}", flush=True)
        # What is loaded lasts. A request leaves cycles that hold megabytes, so sweep often.
        gc.freeze()
        gc.set_threshold(_SWEPT_AFTER_OBJECTS)
        with contextlib.suppress(KeyboardInterrupt):  # uvicorn raises its signal again at the end
            Server(config, guarded, worker).run([listener])
        worker.stop()
        is_idle = worker.is_idle_within(_LAST_PIECE_SECONDS)
    if not is_idle:  # a piece cannot be broken off, and Python would wait for it or abort
        os._exit(0)


def sweep(scratch: Path) -> None:
    """Delete what is old, and the oldest of the rest if it takes too much room."""
    room, now = _KEPT_BYTES, time.time()
    for folder in sorted(scratch.iterdir(), key=os.path.getmtime, reverse=True):
        room -= sum(file.stat().st_size for file in folder.rglob("*"))
        if room < 0 or now - folder.stat().st_mtime > _KEPT_SECONDS:
            shutil.rmtree(folder, ignore_errors=True)


def _keep_sweeping(scratch: Path) -> None:
    while True:
        time.sleep(_SWEEP_SECONDS)
        with contextlib.suppress(OSError):  # a file went while it was counted
            sweep(scratch)
