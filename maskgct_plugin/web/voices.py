"""The saved voices that a server offers."""

import re
import unicodedata
from dataclasses import dataclass
from pathlib import Path

from maskgct_plugin.choices import VOICE_SUFFIX
from maskgct_plugin.errors import MaskGCTError, quoted
from maskgct_plugin.synthesis.voice import Voice

_LONGEST_NAME = 60  # which fits a file's name in any script
_NOT_IN_NAMES = '/\\:*?"<>|'


@dataclass(frozen=True)
class Voices:
    folder: Path

    def names(self) -> list[str]:
        return list(self._files())

    def oldest(self) -> str | None:
        files = self._files()
        return min(files, key=lambda name: files[name].stat().st_mtime, default=None)

    def load(self, name: str) -> Voice:
        """The name is looked up among the folder's files, and never made into a path."""
        files = self._files()
        match = (
            name
            if name in files
            else next((n for n in files if n.casefold() == name.casefold()), None)
        )
        if match is None:
            raise MaskGCTError(
                f"there is no voice {quoted(name)}; saved: {', '.join(files) or 'none'}"
            )
        try:
            return Voice.load(files[match])
        except MaskGCTError as error:
            raise MaskGCTError(
                str(error).replace(str(files[match]), f"the voice {match}")
            ) from error

    def new_name(self, typed: str) -> str:
        """The name as it would be saved. One that is taken, in any letter case, is refused."""
        name = unicodedata.normalize("NFC", " ".join(typed.split()))
        if not name:
            raise MaskGCTError("give the voice a name")
        if len(name) > _LONGEST_NAME:
            raise MaskGCTError(f"a name has at most {_LONGEST_NAME} characters")
        if not name.isprintable() or re.search(rf"^\.|[{re.escape(_NOT_IN_NAMES)}]", name):
            raise MaskGCTError(
                f"a name cannot start with a dot, or hold any of {' '.join(_NOT_IN_NAMES)}"
            )
        for taken in self.names():
            if unicodedata.normalize("NFC", taken).casefold() == name.casefold():
                raise MaskGCTError(
                    f"there is already a voice {quoted(taken)}: choose another name, "
                    "or delete that voice first"
                )
        return name

    def add(self, name: str, voice: Voice) -> None:
        voice.save(self.folder / f"{self.new_name(name)}{VOICE_SUFFIX}")

    def delete(self, name: str) -> None:
        """One that has already gone is no fault."""
        try:
            if file := self._files().get(name):
                file.unlink(missing_ok=True)
        except OSError as error:
            raise MaskGCTError(f"cannot delete {quoted(name)}: {error.strerror}") from error

    def _files(self) -> dict[str, Path]:
        return {path.stem: path for path in sorted(self.folder.glob(f"*{VOICE_SUFFIX}"))}
