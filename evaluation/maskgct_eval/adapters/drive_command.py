"""Any program, with no shell between.

With `{out}` among its arguments it is started for each item, and also gets the text on its
standard input. Without, it is started once: it gets each request as a line of JSON, and prints
the request's `out` when that file is written, or a line that begins with `error:`.
"""

from __future__ import annotations

import json
import re
import shutil
import subprocess
import sys
from collections.abc import Callable
from typing import Any

_FIELDS = ("id", "text", "language", "prompt", "prompt_text", "duration", "seed", "out")


def load(settings: dict[str, Any]) -> tuple[Callable[[dict[str, Any]], None], dict[str, Any]]:
    command = settings["command"]
    if not shutil.which(command[0]):
        raise RuntimeError(f"there is no program {command[0]}")
    if any("{out}" in word for word in command):
        return lambda request: _run_once(command, request), {}
    return _Resident(command), {}


def _run_once(command: list[str], request: dict[str, Any]) -> None:
    def value(match: re.Match[str]) -> str:
        if request[match[1]] is None:
            raise RuntimeError(f"the list gives it no {match[1]}")
        text = str(request[match[1]])
        return " " + text if match.start() == 0 and text[0] in "-@" else text  # not an option

    words = [re.sub(r"\{(" + "|".join(_FIELDS) + r")\}", value, word) for word in command]
    status = subprocess.run(words, input=request["text"] + "\n", encoding="utf-8").returncode
    if status:
        raise RuntimeError(f"{command[0]} ended with status {status}")


class _Resident:
    def __init__(self, command: list[str]) -> None:
        self._command = command
        self._process: subprocess.Popen[str] | None = None

    def __call__(self, request: dict[str, Any]) -> None:
        pipe = subprocess.PIPE
        process = self._process = self._process or subprocess.Popen(
            self._command, stdin=pipe, stdout=pipe, encoding="utf-8", errors="replace"
        )
        assert process.stdin and process.stdout
        try:
            print(json.dumps({k: request[k] for k in _FIELDS}), file=process.stdin, flush=True)
        except BrokenPipeError:
            print("the program reads no more", file=sys.stderr)
        for line in process.stdout:
            if line.strip() == request["out"]:
                return
            if line.startswith("error:"):
                raise RuntimeError(line[len("error:") :])
            print(line, end="", file=sys.stderr)
        self._process = None
        raise RuntimeError(f"{self._command[0]} ended with status {process.wait()}")
