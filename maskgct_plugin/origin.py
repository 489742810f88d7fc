"""What made a file of `maskgct batch`, kept beside it so that an evaluation can report it."""

import contextlib
import platform
from pathlib import Path
from typing import Literal, Self

from pydantic import JsonValue

from maskgct_plugin.errors import MaskGCTError
from maskgct_plugin.files import read_json, write_text
from maskgct_plugin.fingerprint import file_sha256
from maskgct_plugin.locks import STATE_FOLDER
from maskgct_plugin.settings import Settings


class Origin(Settings):
    revision: str  # of the model
    seed: int
    lengths: Literal["estimated", "true", "given"]
    settings: dict[str, JsonValue]
    hardware: str
    seconds: float = 0  # its share of its batch's time
    audio: str = ""  # the file's digest

    def record(self, output: Path, seconds: float) -> None:
        own = self.model_copy(update={"seconds": seconds, "audio": file_sha256(output)})
        write_text(_path(output), own.model_dump_json())

    @classmethod
    def of(cls, output: Path) -> Self | None:
        """None for a file that something else has made or changed."""
        with contextlib.suppress(MaskGCTError):
            origin = cls.parse(read_json(_path(output)), output)
            return origin if origin.audio == file_sha256(output) else None
        return None


def processor() -> str:
    with contextlib.suppress(OSError, StopIteration), open("/proc/cpuinfo") as lines:
        return next(line for line in lines if line.startswith("model name")).split(":")[1].strip()
    return platform.machine()


def _path(output: Path) -> Path:
    return output.parent / STATE_FOLDER / "origins" / f"{output.name}.json"
