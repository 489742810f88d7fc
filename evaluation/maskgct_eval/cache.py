"""What a model made of a recording, kept under the recording's content."""

import hashlib
import json
from pathlib import Path
from typing import Any

from maskgct_plugin.files import write_text

_VERSION = 1  # raised whenever a judge comes to give other answers for the same weights


def digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()


class Cache:
    """A file for each answer, so that jobs on a network's disk need no lock."""

    def __init__(self, root: Path, identity: object) -> None:
        self._folder = root / digest([_VERSION, identity])[:24]

    def get(self, content: str) -> Any:
        """None if there is no answer, or a damaged one."""
        try:
            return json.loads(self._path(content).read_bytes())
        except (OSError, ValueError):
            return None

    def put(self, content: str, answer: object) -> None:
        write_text(self._path(content), json.dumps(answer))

    def _path(self, content: str) -> Path:
        return self._folder / content[:2] / f"{content}.json"
