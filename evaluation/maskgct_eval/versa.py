"""The files by which VERSA scores the same audio: its `--pred`, `--gt` and `--text`."""

import re
from collections.abc import Sequence
from pathlib import Path

from maskgct_eval.clips import Take
from maskgct_plugin.files import write_text

FOLDER = "versa"
FILES = "pred.scp", "gt.scp", "prompt.scp", "text"


def write_versa_files(takes: Sequence[Take], folder: Path) -> None:
    """VERSA wants every key in every file, so one that would lack an output's line is left out."""
    made, keys = [take for take in takes if take.clip], dict[str, None]()
    has_seeds = len({take.seed for take in takes}) > 1
    for take in made:
        key = re.sub(r"\s", "_", take.item.id) + f"-seed{take.seed}" * has_seeds
        while key in keys:
            key += "_"
        keys[key] = None
    columns: tuple[Sequence[object], ...] = (
        [take.clip and take.clip.path.resolve() for take in made],
        [take.real and take.real.path.resolve() for take in made],
        [take.prompt and take.prompt.path.resolve() for take in made],
        [take.item.text for take in made],
    )
    for name, values in zip(FILES, columns, strict=True):
        if values and all(values):
            write_text(
                folder / FOLDER / name,
                "".join(f"{k} {v}\n" for k, v in zip(keys, values, strict=True)),
            )
        else:
            (folder / FOLDER / name).unlink(missing_ok=True)
