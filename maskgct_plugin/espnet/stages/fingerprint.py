"""For the recipes' script: print the fingerprints of a stage's inputs, outputs and code.

A word counts as itself. A file counts by its content, as do `model:NAME`, `folder:DIR`, and
`list:PATH` with the recordings that it names. `corpus:DIR` and `scp:FILE` count by their files'
sizes and times, since a dump checks the content shard by shard.
"""

import contextlib
import importlib.util
import logging
import os
import sys
from collections.abc import Iterable
from pathlib import Path

from maskgct_plugin.errors import MaskGCTError
from maskgct_plugin.fingerprint import PACKAGE, code_fingerprint, fingerprint
from maskgct_plugin.registry import plugin_files

_NETWORKS = "models", "espnet/training"
# By each stage's number, the code that decides its result. Later stages have all of it.
_CODE = {
    range(1, 3): ("espnet/stages", "data", "formats", "audio"),
    range(3, 7): ("audio", "text", "data", "formats", *_NETWORKS),
    range(7, 9): ("text", "data", "models/aligner.py"),
    range(9, 12): _NETWORKS,
}
_EVALUATION_STAGE = 15


def _meaning(word: str) -> object:
    kind, _, name = word.partition(":")
    path = Path(name)
    if kind == "model":
        from maskgct_plugin.checkpoints.checkpoint import Checkpoint

        return name and Checkpoint.open(name).fingerprint
    if kind == "list" and (path.is_dir() or (path.is_file() and path.stat().st_size)):
        from maskgct_plugin.formats.any_list import read_any_list

        items = read_any_list(path)[1]
        named = {file for item in items for file in (item.prompt, item.reference)}
        return repr(items), sorted(file for file in named if file and file.is_file())
    if kind == "folder" and name and path.is_dir():
        return path
    if kind == "corpus" and name:
        return name, _states(_corpus_files(path)), _meaning(f"scp:{path / 'wav.scp'}")
    if kind == "scp" and path.is_file():
        from maskgct_plugin.formats.kaldi import read_table
        from maskgct_plugin.formats.wav_scp import named_files

        entries = read_table(path).values()
        return path, _states(
            file for e in entries for file in named_files(e) if os.path.isfile(file)
        )
    return Path(word) if os.path.isfile(word) else word


def _corpus_files(corpus: Path) -> Iterable[str]:
    """But for a recipe's own folder, where the corpus holds that."""
    for folder, subfolders, files in os.walk(corpus):
        if os.path.samefile(folder, "."):
            subfolders[:] = [name for name in subfolders if name not in ("data", "dump", "exp")]
        yield from (os.path.join(folder, name) for name in files)


def _states(files: Iterable[str]) -> list[tuple[str, int, int]]:
    states = []
    for file in sorted(files):
        with contextlib.suppress(OSError, ValueError):  # the stage itself reports it
            states.append((file, (stat := os.stat(file)).st_size, stat.st_mtime_ns))
    return states


def _code(stage: int) -> str:
    if names := next((names for stages, names in _CODE.items() if stage in stages), None):
        return code_fingerprint(*(PACKAGE / name for name in names))
    if stage == _EVALUATION_STAGE and (found := importlib.util.find_spec("maskgct_eval")):
        return code_fingerprint(PACKAGE, Path(str(found.origin)).parent)
    return fingerprint(code_fingerprint(), code_fingerprint(PACKAGE / "espnet"))


def main() -> None:
    if len(sys.argv) < 2 or not sys.argv[1].isdigit():
        raise MaskGCTError("usage: STAGE [INPUT ...] [-- OUTPUT ...]")
    logging.disable()  # the stage itself reports what it reads
    words = [*sys.argv[2:], "--"]
    inputs, outputs = words[: (end := words.index("--"))], words[end + 1 : -1]
    digests = (fingerprint(*map(_meaning, side)) for side in (inputs, outputs))
    print(*digests, fingerprint(_code(int(sys.argv[1])), plugin_files()))
