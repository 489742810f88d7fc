"""Text files, as editors save them."""

import re
from pathlib import Path

import charset_normalizer

from maskgct_plugin.errors import MaskGCTError

_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252"]
_MAX_TABLE_MEGABYTES = 2048  # some ten million utterances; a larger corpus comes as tar shards


def read_text(path: Path, max_megabytes: int = 1) -> str:
    try:
        with path.open("rb") as file:
            content = file.read((max_megabytes << 20) + 1)
    except OSError as error:
        raise MaskGCTError(f"cannot read the text file {path}: {error.strerror}") from error
    if len(content) > max_megabytes << 20:
        raise MaskGCTError(f"the text file {path} is over the limit of {max_megabytes} MB")
    text = charset_normalizer.from_bytes(content, cp_isolation=_ENCODINGS).best()
    if text is None:
        raise MaskGCTError(f"{path} is not plain text in UTF-8, UTF-16 or Windows-1252")
    return str(text)


def read_lines(path: Path, max_megabytes: int) -> list[str]:
    return re.split(r"\r*\n|\r", read_text(path, max_megabytes))


def read_table(path: Path) -> dict[str, str]:
    """Kaldi's `id value` lines."""
    table = {}
    for number, line in enumerate(read_lines(path, _MAX_TABLE_MEGABYTES), 1):
        if fields := line.split(None, 1):
            if fields[0] in table:
                raise MaskGCTError(f"{path}, line {number}: the id {fields[0]} is there twice")
            table[fields[0]] = "".join(fields[1:]).strip()
    return table
