"""Load one system, then speak a request for each line of JSON, and answer each with a line."""

from __future__ import annotations

import importlib
import json
import os
import sys
import time
import traceback
from collections.abc import Callable
from typing import Any


def main() -> None:
    # Libraries print, and may read: the two pipes are kept from them.
    requests, answers = os.fdopen(os.dup(0)), os.fdopen(os.dup(1), "w")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    timer = None

    def start(settings: dict[str, Any]) -> dict[str, Any]:
        nonlocal timer
        adapter = importlib.import_module("drive_" + sys.argv[1].replace("-", "_"))
        if sys.argv[2] == "rehearse":
            adapter.rehearse(settings)
            return {"resolved": {}}
        speak, resolved = adapter.load(settings)
        timer = Timer(speak)
        return {"resolved": resolved}

    for line in requests:
        print(json.dumps(as_answer(timer or start, json.loads(line))), file=answers, flush=True)


class Timer:
    """Times each request, after one warm-up."""

    def __init__(self, speak: Callable[[dict[str, Any]], Any]) -> None:
        self._speak, self._is_warm = speak, False

    def __call__(self, request: dict[str, Any]) -> dict[str, Any]:
        if not self._is_warm:
            self._speak(request)
            self._is_warm = True
        start = time.perf_counter()
        afterwards = self._speak(request)
        answer = {"seconds": time.perf_counter() - start, "hardware": _hardware()}
        if not os.path.exists(request["out"]):
            raise RuntimeError("it wrote no file")
        if afterwards:  # work that is not synthesis, and so is not timed
            afterwards()
        return answer


def as_answer(
    step: Callable[[dict[str, Any]], dict[str, Any]], message: dict[str, Any]
) -> dict[str, Any]:
    try:
        return step(message)
    except Exception as error:
        traceback.print_exc()
        return {"error": " ".join(str(error).split())[:300] or type(error).__name__}


def _hardware() -> str:
    torch = sys.modules.get("torch")
    if torch and torch.cuda.is_initialized():
        return torch.cuda.get_device_name()
    if torch:
        return f"{torch.get_num_threads()} thread(s)"
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return f"{cores} core(s)"


if __name__ == "__main__":
    main()
