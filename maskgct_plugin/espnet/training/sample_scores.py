"""WER and speaker similarity of the audio samples at validation, by `maskgct-eval`.

Each sample continues a development utterance from its first third. WER is of the whole, and
similarity is of the new part to that third.
"""

import json
import logging
import shutil
import subprocess
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from torch import Tensor

from maskgct_plugin.audio.output import write_audio
from maskgct_plugin.audio.units import SAMPLE_RATE, frames_to_samples
from maskgct_plugin.data.dump import Dump
from maskgct_plugin.errors import MaskGCTError
from maskgct_plugin.espnet.training.previews import PROMPT_SHARE
from maskgct_plugin.formats.tables import write_sheet

log = logging.getLogger(__name__)

_COMMAND = "maskgct-eval"
_COLUMNS = "id", "text", "prompt"


@dataclass(frozen=True)
class SampleScorer:
    dump: Dump
    asr: str
    speaker: str

    def __post_init__(self) -> None:
        if not shutil.which(_COMMAND):
            raise MaskGCTError(f"--valid_asr needs {_COMMAND} on PATH, and the extra eval")

    def __call__(self, waves: Mapping[str, Tensor], device: str) -> dict[str, float]:
        """Of those in the first one's language. A failure is logged, and training goes on."""
        records = {r["id"]: r for s in self.dump.shards("dev") for r in s.records("tokens")}
        keys = [key for key in waves if records[key]["words"]]
        if not keys:
            return {}
        language = records[keys[0]]["language"]
        with tempfile.TemporaryDirectory() as name:
            folder, rows = Path(name), []
            for number, key in enumerate(k for k in keys if records[k]["language"] == language):
                wave = waves[key].numpy()
                known = frames_to_samples(int(records[key]["frames"] * PROMPT_SHARE))
                parts = {"whole": wave, "new": wave[known:], "prompt": wave[:known]}
                for part, samples in parts.items():
                    write_audio(folder / "wav" / f"{part}{number}.wav", samples, SAMPLE_RATE)
                text, prompt = records[key]["words"], f"wav/prompt{number}.wav"
                rows += [(f"{part}{number}", text, prompt) for part in ("whole", "new")]
            write_sheet(folder / "list.csv", _COLUMNS, rows)
            command = [_COMMAND, "score", folder / "list.csv", folder / "wav", "--out", folder]
            command += ["--protocol", "normalized", "--language", language, "--device", device]
            command += ["--asr", self.asr, "--speaker", self.speaker, "--metrics", "none"]
            command += ["--cache", folder / "cache"]
            done = subprocess.run(list(map(str, command)), capture_output=True, text=True)
            if not (folder / "results.json").exists():
                log.warning("the samples were not scored: %s", done.stderr.strip()[-300:])
                return {}
            return _figures(json.loads((folder / "results.json").read_bytes()))


def _figures(results: dict) -> dict[str, float]:
    figures = {}
    for metric, part in (
        (results["protocol"]["metric"], "whole"),
        (results["speaker_metric"], "new"),
    ):
        rows = (row for row in results["items"] if row["id"].startswith(part))
        if values := [row["scores"][metric] for row in rows if metric in row["scores"]]:
            figures[metric] = sum(values) / len(values)
    return figures
