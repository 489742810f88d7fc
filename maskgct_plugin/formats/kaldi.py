"""Kaldi's tables, such as `wav.scp` and `text`: an id and its value on each line."""

from collections.abc import Mapping
from pathlib import Path

from maskgct_plugin.errors import MaskGCTError
from maskgct_plugin.files import write_text
from maskgct_plugin.text.files import read_lines

_MAX_TABLE_MEGABYTES = 2048  # some ten million utterances; a larger corpus comes as tar shards


def read_table(path: Path) -> dict[str, str]:
    table = {}
    for number, line in enumerate(read_lines(path, _MAX_TABLE_MEGABYTES), 1):
        if fields := line.split(None, 1):
            if fields[0] in table:
                raise MaskGCTError(f"{path}, line {number}: the id {fields[0]} is there twice")
            table[fields[0]] = "".join(fields[1:]).strip()
    return table


def write_table(path: Path, rows: Mapping[str, object]) -> None:
    write_text(path, "".join(f"{key} {rows[key]}\n" for key in sorted(rows)))


def read_optional_tables(folder: Path, *names: str) -> list[dict[str, str]]:
    """Of a data directory. One that is missing is empty."""
    return [read_table(folder / name) if (folder / name).exists() else {} for name in names]
