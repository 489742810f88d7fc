"""Dump semantic tokens of speech whose timbre was perturbed, for one job's share of the shards.

Semantic tokens keep some of the voice. S2A that learns from these cannot rely on that, and so
suits voice conversion (paper, appendix I).
"""

import functools
import random

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from maskgct_plugin.audio.recording import Recording
from maskgct_plugin.data.dump import Shard, Writer, run_step
from maskgct_plugin.data.features import Extractor
from maskgct_plugin.data.parts import CodecsFolder
from maskgct_plugin.espnet.stages.arguments import dump_parser, shards_of_job
from maskgct_plugin.fingerprint import fingerprint
from maskgct_plugin.models.codecs.base import Codecs
from maskgct_plugin.runtime.device import choose_device

STEP = "perturbed"
_SEMITONES = 1.5, 4  # up or down


def perturbed_features(extract: Extractor, recording: Recording, key: str, frames: int) -> Tensor:
    """Playing at another speed moves the pitch and the formants. The frames are then put back."""
    draws = random.Random(key)
    speed = 2 ** (draws.uniform(*_SEMITONES) * draws.choice((-1, 1)) / 12)
    features = extract.ssl(Recording(recording.samples, round(recording.rate * speed)))
    return functional.interpolate(features.float().T[None], frames, mode="nearest-exact")[0].T


@torch.inference_mode()
def _dump(codecs: Codecs, extract: Extractor, shard: Shard, writer: Writer) -> None:
    frames = {record["id"]: record["frames"] for record in shard.records("tokens")}
    for clip in (clip for clip in shard.clips() if clip.id in frames):
        features = perturbed_features(extract, clip.recording(), clip.id, frames[clip.id])
        tokens = codecs.semantic_codec.encode(codecs.standardizer(features))
        writer.add(clip.id, len(tokens), {STEP: tokens.cpu().numpy().astype(np.int16)})


def main() -> None:
    parser = dump_parser(__doc__, sharded=True)
    parser.add_argument("--device", default="cpu")
    args = parser.parse_args()

    folder, device = CodecsFolder.of(args.dump), choose_device(args.device)
    codecs, extract = folder.load(device), Extractor(folder.config, device)
    for _, shard in shards_of_job(args.dump, args.job):
        work = functools.partial(_dump, codecs, extract, shard)
        run_step(shard, STEP, fingerprint(shard.marker("tokens")), work)
