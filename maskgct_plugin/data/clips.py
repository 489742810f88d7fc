"""One utterance of a corpus, from a file of its own or from a WebDataset tar such as Emilia's."""

import io
import itertools
import json
import tarfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from maskgct_plugin.audio.recording import Recording
from maskgct_plugin.choices import DEFAULT_LANGUAGE
from maskgct_plugin.data.filters import Filters
from maskgct_plugin.errors import MaskGCTError, first_line

AUDIO_SUFFIXES = (".wav", ".flac", ".mp3", ".ogg", ".opus")
SHORTEST_SECONDS, LONGEST_SECONDS = 0.3, 60
_MAX_MEMBER_BYTES = 64 << 20


@dataclass(frozen=True)
class Clip:
    id: str
    audio: str | bytes = ""  # a path, or a file's content
    text: str = ""
    speaker: str = ""
    language: str = DEFAULT_LANGUAGE
    phones: str = ""  # given with the data, and then used in place of the text's
    fault: str = ""  # why it cannot be used, if that is known before its audio is read

    def recording(self) -> Recording:
        if self.fault:
            raise MaskGCTError(self.fault)
        if isinstance(self.audio, bytes):
            recording = Recording.decode(io.BytesIO(self.audio), LONGEST_SECONDS, "its audio")
        else:
            recording = Recording.read(Path(self.audio), LONGEST_SECONDS)
        if recording.seconds < SHORTEST_SECONDS or recording.is_silent:
            raise MaskGCTError(f"its audio is silent, or shorter than {SHORTEST_SECONDS} s")
        return recording


def read_tar(path: Path, filters: Filters) -> Iterator[Clip]:
    """Stream a tar in which each utterance is an audio file and a `.json` of the same name."""
    members = _members(path)
    try:
        for key, files in itertools.groupby(members, lambda member: member[0].stem):
            contents = {name.suffix.lower(): file.read() for name, file in files}
            yield _clip("_".join(key.split()), contents, filters)
    except (tarfile.TarError, OSError, EOFError) as error:
        yield Clip(f"the_rest_of_{path.name}", fault=f"the tar is damaged: {first_line(error)}")


def _members(path: Path) -> Iterator[tuple[Path, IO[bytes]]]:
    with tarfile.open(path, "r|*") as tar:
        for member in tar:
            if member.isfile() and (file := tar.extractfile(member)):
                yield Path(member.name), file if member.size <= _MAX_MEMBER_BYTES else io.BytesIO()


def _clip(key: str, files: dict[str, bytes], filters: Filters) -> Clip:
    audio = next((files[suffix] for suffix in AUDIO_SUFFIXES if suffix in files), None)
    if not audio:
        return Clip(key, fault=f"the tar has no audio of up to {_MAX_MEMBER_BYTES >> 20} MB for it")
    try:
        record = json.loads(files[".json"])
        text, language = record["text"].strip(), record["language"].lower()
        fault = filters.fault(text, language, record.get("dnsmos"))
        return Clip(key, audio, text, str(record.get("speaker", key)), language, fault=fault)
    except (KeyError, ValueError, TypeError, AttributeError, RecursionError):
        return Clip(key, fault="the tar has no .json with a text and a language for it")
