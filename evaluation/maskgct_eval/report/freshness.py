"""Whether stored results are still those of the audio that lies there now."""

from pathlib import Path

from maskgct_eval.clips import Clip
from maskgct_eval.outputs import (
    SYSTEM_FILE,
    NotRunError,
    Outputs,
    Provenance,
    Receipt,
    audio_path,
    check_has_run,
)
from maskgct_eval.results import RESULTS_FILE, Results, Row
from maskgct_plugin.errors import MaskGCTError

_IDENTITY = {"kind", "revision", "seeds", "settings", "fingerprint"}


def load_current(path: Path) -> Results:
    """Of a file or its folder. Results whose audio has been moved or deleted stand as they are."""
    file = path / RESULTS_FILE if path.is_dir() else path
    check_has_run(file.parent)
    results = Results.load(file)
    name, scored = results.system.name, [row for row in results.items if row.audio]
    if not scored:
        raise NotRunError(name, str(results.items[0].fault))
    first = (file.parent / str(scored[0].audio)).resolve()
    folders = {row.seed: first.parent for row in results.items}
    changed = None
    if results.system.kind and (first.parents[1] / SYSTEM_FILE).exists():
        outputs = Outputs.open(first.parents[1])
        folders = outputs.folders
        changed = "its system" if _identity(outputs.system) != _identity(results.system) else None
    for row in results.items:
        if changed:
            break
        path = file.parent / row.audio if row.audio else audio_path(folders[row.seed], row.id)
        changed = str(path) if _has_changed(row, path, bool(results.system.fingerprint)) else None
    if changed:
        raise MaskGCTError(f"{file} is out of date, since {changed} has changed: score it again")
    return results


def _identity(system: Provenance) -> object:
    return system.model_dump(include=_IDENTITY)


def _has_changed(row: Row, path: Path, has_receipts: bool) -> bool:
    if not path.exists():  # `run` takes an output away when it fails to make it again
        receipt = Receipt.beside(path)
        return bool(row.content and has_receipts and receipt and receipt.error)
    try:
        return Clip.open(path).content != row.content
    except MaskGCTError:
        return row.content is not None
