"""What a model made of a recording, kept under the recording's content."""

import json
from pathlib import Path
from typing import Any

from maskgct_plugin.files import write_text
from maskgct_plugin.fingerprint import PACKAGE, code_fingerprint, fingerprint

# A scorer's result depends on this code, as on its weights and the audio.
_HERE = Path(__file__).parent
_SOURCES = _HERE / "scorers", _HERE / "metrics/base.py", PACKAGE / "audio", PACKAGE / "pretrained"


class Cache:
    """A file for each answer, so that jobs on a network's disk need no lock."""

    def __init__(self, root: Path, identity: object) -> None:
        self._folder = root / fingerprint(code_fingerprint(*_SOURCES), identity)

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
