"""Load one system, then speak a request for each line of JSON, and answer each with a line."""

from __future__ import annotations

import importlib
import json
import os
import sys
import time
import traceback
from typing import Any


def main() -> None:
    # Libraries print, and may read: the two pipes are kept from them.
    requests, answers = os.fdopen(os.dup(0)), os.fdopen(os.dup(1), "w")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    speak, is_warm = None, False
    for line in requests:
        message: dict[str, Any] = json.loads(line)
        answer: dict[str, Any] = {}
        try:
            if speak is None:
                adapter = importlib.import_module("drive_" + sys.argv[1].replace("-", "_"))
                speak = adapter.load(message)
            else:
                if not is_warm:
                    speak(message)
                    is_warm = True
                start = time.perf_counter()
                afterwards = speak(message)
                answer = {"seconds": time.perf_counter() - start, "hardware": _hardware()}
                if not os.path.exists(message["out"]):
                    raise RuntimeError("it wrote no file")
                if afterwards:  # work that is not synthesis, and so is not timed
                    afterwards()
        except Exception as error:
            traceback.print_exc()
            answer = {"error": " ".join(str(error).split())[:300] or type(error).__name__}
        print(json.dumps(answer), file=answers, flush=True)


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
