"""The process in which a system runs. `adapters/worker.py` is the other end."""

import contextlib
import json
import os
import queue
import signal
import subprocess
import threading
from pathlib import Path
from typing import Any, TextIO

from maskgct_eval.systems.kinds import System
from maskgct_plugin.errors import MaskGCTError
from maskgct_plugin.jobs import Job

_WORKER = Path(__file__).parents[1] / "adapters" / "worker.py"


class Process:
    """After a crash, the next item starts it again."""

    def __init__(self, system: System, folder: Path, job: Job) -> None:
        self._system, self._log = system, folder / "log" / f"{job.number}.log"
        self._process: subprocess.Popen[str] | None = None
        self.resolved: dict[str, Any] = {}  # what it has loaded with

    def ask(self, request: dict[str, Any]) -> dict[str, Any]:
        try:
            if not self._process:
                self.start()
        except MaskGCTError as error:
            self.close()
            return {"error": str(error)}
        return self._exchange(request)

    def close(self) -> None:
        if process := self._process:
            self._process = None
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)  # with whatever it has started
            process.wait()
            with contextlib.suppress(OSError):
                assert process.stdin
                process.stdin.close()

    def start(self, is_trial: bool = False) -> None:
        python = self._system.interpreter()
        self._log.parent.mkdir(parents=True, exist_ok=True)
        try:
            with self._log.open("a") as log:
                self._process = subprocess.Popen(
                    [python, _WORKER, self._system.kind, "rehearse" if is_trial else "load"],
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    stderr=log,
                    text=True,
                    start_new_session=True,
                )
        except OSError as error:
            raise MaskGCTError(f"cannot start {python}: {error.strerror}") from error
        self._lines: queue.Queue[str] = queue.Queue()
        arguments = self._process.stdout, self._lines
        threading.Thread(target=_forward, args=arguments, daemon=True).start()
        answer = self._exchange(self._system.settings)
        if fault := answer.get("error"):
            raise MaskGCTError(f"it did not load: {fault} (see log/{self._log.name})")
        self.resolved = answer["resolved"]

    def _exchange(self, message: dict[str, Any]) -> dict[str, Any]:
        assert self._process and self._process.stdin
        with contextlib.suppress(BrokenPipeError):
            print(json.dumps(message), file=self._process.stdin, flush=True)
        try:
            if line := self._lines.get(timeout=self._system.timeout):
                return json.loads(line)
            fault = f"its process ended with status {self._process.wait()}"
        except queue.Empty:
            fault = f"it gave no answer in {self._system.timeout:g} s"
        self.close()
        return {"error": fault}


def _forward(stream: TextIO, lines: queue.Queue[str]) -> None:
    with stream:
        for line in stream:
            lines.put(line)
    lines.put("")
