"""Kaldi-style tables (`id value` lines)."""

from collections.abc import Mapping
from pathlib import Path

from maskgct_plugin.files import write_text


def read_table(path: Path) -> dict[str, str]:
    from espnet2.fileio.read_text import read_2columns_text

    return read_2columns_text(path)


def write_table(path: Path, rows: Mapping[str, object]) -> None:
    write_text(path, "".join(f"{key} {rows[key]}\n" for key in sorted(rows)))
