"""A checkpoint's networks on their device, in the precision that a preset asks for."""

import contextlib
import threading
from typing import Any

import torch

from maskgct_plugin.checkpoints.checkpoint import Checkpoint
from maskgct_plugin.checkpoints.config import CODEC_PARTS
from maskgct_plugin.checkpoints.loading import Parts, check_files, load_parts, with_backend
from maskgct_plugin.choices import DEFAULT_PRESET
from maskgct_plugin.errors import MaskGCTError
from maskgct_plugin.models.codecs.base import Codecs
from maskgct_plugin.models.codecs.tokenizer import AudioTokenizer
from maskgct_plugin.models.masked import MaskedModel
from maskgct_plugin.models.nano.student import StudentTokenizer
from maskgct_plugin.pretrained.speech_encoder import SslTokenizer
from maskgct_plugin.runtime.device import choose_device, choose_precision, has_int8
from maskgct_plugin.runtime.graphs import Graphs, can_capture
from maskgct_plugin.runtime.linears import ONEDNN
from maskgct_plugin.sampling.guidance import Runner
from maskgct_plugin.sampling.noise import Noise, ReferenceNoise
from maskgct_plugin.sampling.presets import Preset
from maskgct_plugin.synthesis.duration import DurationPredictor
from maskgct_plugin.synthesis.pipeline import Pipeline

_WIDE = 512  # from here on, matrix products are nearly all of the work


def is_wide(checkpoint: Checkpoint) -> bool:
    return checkpoint.config.t2s.transformer.width >= _WIDE


class Networks:
    def __init__(
        self,
        checkpoint: Checkpoint,
        device: str | torch.device,
        precision: str,
        parts: Parts | None,
        compile: bool,
    ) -> None:
        """T2S and S2A are checked here, and loaded when first needed, unless `parts` has them."""
        self._checkpoint, config = checkpoint, checkpoint.config
        self.device, self.asked_precision = choose_device(device), precision
        if compile and self.device.type != "cuda":
            raise MaskGCTError("compiling needs a GPU")
        self.is_wide = is_wide(checkpoint)
        self.precision = self._precision_for(config.presets.resolve(DEFAULT_PRESET))
        self._given, self._masked_models, self._backend = parts, list[Any](), ""
        self._graphs: dict[MaskedModel, Runner] = {}
        self._compiles, self._turn = compile, threading.Lock()
        if not parts:
            check_files(checkpoint)
            names = [name for name in config.parts if name not in config.masked_parts]
            parts = load_parts(checkpoint, names, self.device)
        self.codecs = Codecs(*(parts[name] for name in CODEC_PARTS))
        self.durations = DurationPredictor.of(parts)
        self.audio_tokenizer: AudioTokenizer = (
            StudentTokenizer(self.codecs, parts["student"])
            if config.student
            else SslTokenizer(self.codecs, config.speech_encoder)
        )

    def pipeline(self, preset: Preset) -> Pipeline:
        """Where this preset needs another backend, T2S and S2A are loaded again."""
        backend = self.precision = self._precision_for(preset)
        if (
            backend == "fp32"
            and self.is_wide
            and has_int8(self.device)
            and preset.precision != "exact"
        ):
            backend = ONEDNN
        if not self._masked_models or self._backend != backend:
            self._masked_models, self._graphs = [], {}  # free one copy before loading the other
            self._masked_models = self._load(backend)
            self._backend = backend
            for model in self._masked_models:
                if self._compiles:
                    model.transformer.compile_blocks()
                if can_capture(model.transformer):
                    self._graphs[model] = Graphs(model.transformer)
        t2s, *s2a = self._masked_models
        turn = self._turn if self._graphs else contextlib.nullcontext()
        trims = preset.precision != "exact"
        return Pipeline(t2s, s2a, self.codecs.acoustic_codec, preset, self._graphs, turn, trims)

    def noise(self, seed: int, preset: Preset) -> Noise:
        return (ReferenceNoise if preset.noise == "original" else Noise)(seed, self.device)

    def _load(self, backend: str) -> list[Any]:
        config = self._checkpoint.config
        if self._given:
            return [with_backend(config, self._given, n, backend) for n in config.masked_parts]
        return [*load_parts(self._checkpoint, config.masked_parts, self.device, backend).values()]

    def _precision_for(self, preset: Preset) -> str:
        return choose_precision(self.asked_precision, self.device, preset, self.is_wide)
