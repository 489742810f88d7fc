"""Outputs that appear whole or not at all, and the JSON that we store."""

import hashlib
import itertools
import json
import os
import secrets
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from maskgct_plugin.errors import MaskGCTError, first_line


@contextmanager
def atomic_path(path: Path) -> Iterator[Path]:
    """Yield a scratch file beside `path`, which replaces `path` if the block succeeds."""
    scratch = path.with_name(f".{secrets.token_hex(8)}.part")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            yield scratch
            scratch.replace(path)
        finally:
            scratch.unlink(missing_ok=True)
    except OSError as error:
        raise MaskGCTError(f"cannot write {path}: {error.strerror or error}") from error


def check_folder(folder: Path) -> None:
    """Refuse a folder that cannot be made or written to, before any work is spent on it."""
    nearest = next(p for p in (folder, *folder.absolute().parents) if os.path.exists(p))
    if not (nearest.is_dir() and os.access(nearest, os.W_OK)):
        raise MaskGCTError(f"cannot write to {folder}: {nearest} is not a writable folder")


def check_file(path: Path, suffix: str) -> None:
    """Refuse an output that is not a file with this suffix, in a folder that can be written to."""
    if path.suffix.lower() != suffix or path.is_dir():
        raise MaskGCTError(f"cannot write {path}: it must be a file that ends in {suffix}")
    check_folder(path.parent)


def check_apart(outputs: Iterable[Path | None], inputs: Mapping[str, Path | None]) -> None:
    """Refuse to write over an input. `inputs` are by what to call them."""
    for output, (role, source) in itertools.product(outputs, inputs.items()):
        if output and source and output.exists() and source.exists() and output.samefile(source):
            raise MaskGCTError(f"writing {output} would overwrite the {role}")


def write_text(path: Path, text: str) -> None:
    with atomic_path(path) as scratch:
        scratch.write_text(text, encoding="utf-8")


def read_json(path: Path, max_megabytes: int = 16) -> dict[str, Any]:
    try:
        if path.stat().st_size > max_megabytes << 20:
            raise ValueError(f"it is over the limit of {max_megabytes} MB")
        values = json.loads(path.read_bytes())
    except (OSError, ValueError, RecursionError) as error:
        reason = getattr(error, "strerror", None) or first_line(error)
        raise MaskGCTError(f"cannot read {path}: {reason}") from error
    if not isinstance(values, dict):
        raise MaskGCTError(f"{path} is not valid: it must hold a JSON object")
    return values


def file_sha256(path: Path) -> str:
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError as error:
        raise MaskGCTError(f"cannot read {path}: {error.strerror}") from error
