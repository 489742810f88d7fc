"""Audio for TensorBoard: a development utterance, continued from its first third."""

import logging
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from maskgct_plugin.checkpoints.checkpoint import Checkpoint
from maskgct_plugin.checkpoints.loading import build_s2a
from maskgct_plugin.data.dump import read_stored
from maskgct_plugin.data.parts import TRAINED_FILE, CodecsFolder, fill, pretrained_part
from maskgct_plugin.espnet.training.base import Example
from maskgct_plugin.espnet.training.token_models import S2ATraining, T2STraining, phone_frames
from maskgct_plugin.models.config import S2AConfig
from maskgct_plugin.models.s2a import S2A
from maskgct_plugin.sampling.autoregressive import SAMPLED
from maskgct_plugin.sampling.noise import Noise
from maskgct_plugin.sampling.presets import Schedule, Schedules
from maskgct_plugin.synthesis.pipeline import Pipeline
from maskgct_plugin.synthesis.utterance import Utterance

log = logging.getLogger(__name__)

PROMPT_SHARE = 1 / 3
_THOROUGH, _ONCE = Schedule(steps=10, temperature=0.7), Schedule(steps=1, temperature=0)


def s2a_samples(
    codecs: CodecsFolder, training: S2ATraining, examples: Sequence[Example]
) -> list[Tensor]:
    """The levels that this model does not train keep their true tokens."""
    return _synthesize(codecs, None, [training.network], examples, training.levels.start)


def t2s_samples(
    codecs: CodecsFolder,
    experiment: Path,
    pretrained: Checkpoint | None,
    training: T2STraining,
    examples: Sequence[Example],
) -> list[Tensor]:
    """Decoded through the S2A models trained beside it in `experiment`, or the pretrained ones."""
    levels, device = codecs.config.acoustic_codec.levels, examples[0]["semantic"].device
    s2a: list[S2A] = []
    while max((model.config.codec_levels for model in s2a), default=0) < levels:
        name = f"s2a_{len(s2a)}"
        if (experiment / name / TRAINED_FILE).exists():
            config = S2AConfig(**read_stored(experiment / name / TRAINED_FILE)["config"])
            s2a.append(fill(build_s2a(config), experiment / name, name, device))
        elif pretrained:
            s2a.append(pretrained_part(pretrained, name, device))
        else:
            log.info("no audio samples until %s has been trained", experiment / name)
            return []
    return _synthesize(codecs, training.network, s2a, examples)


def _utterance(example: Example) -> Utterance:
    semantic = example["semantic"]
    return Utterance(
        phones=example.get("phones", semantic[:0]),
        phone_frames=phone_frames(example) if "durations" in example else None,
        semantic=semantic.clone(),
        acoustic=example["acoustic"].clone(),
        target=torch.arange(len(semantic)) >= int(len(semantic) * PROMPT_SHARE),
        noise=Noise(0, semantic.device),
    )


def _synthesize(
    codecs: CodecsFolder,
    t2s: Any,
    s2a: Sequence[S2A],
    examples: Sequence[Example],
    first_level: int = 0,
) -> list[Tensor]:
    batch, levels = list(map(_utterance, examples)), s2a[-1].config.levels
    schedules = Schedules(
        t2s=SAMPLED if t2s and t2s.config.autoregressive else _THOROUGH,
        s2a=(_THOROUGH, _THOROUGH, *[_ONCE] * levels)[:levels],
    )
    pipeline = Pipeline(
        t2s, s2a, codecs.part("acoustic_codec", batch[0].semantic.device), schedules
    )
    if t2s:
        pipeline.text_to_semantic(batch)
    pipeline.semantic_to_acoustic(batch, first_level)
    pairs = zip(batch, examples, strict=True)
    return [pipeline.codec.decode(u.acoustic, example["timbre"]) for u, example in pairs]
