"""Emotion similarity, by emotion2vec through FunASR, as in the MaskGCT paper."""

import re
from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np
import yaml
from numpy.typing import NDArray

from maskgct_eval.metrics.base import SimilarityMetric
from maskgct_eval.results import Model
from maskgct_eval.scorers.waves import by_torchaudio, windows
from maskgct_eval.scorers.weights import load_funasr, modelscope_folder, require
from maskgct_plugin.checkpoints.hub import revision_of
from maskgct_plugin.errors import MaskGCTError
from maskgct_plugin.text.files import read_text

if TYPE_CHECKING:
    import torch


_DEFAULT = "iic/emotion2vec_base"


class Emotion(SimilarityMetric):
    """`source` is a folder, or a name on ModelScope."""

    title = "Emotion SIM"
    read = staticmethod(by_torchaudio)

    def open(self) -> None:
        require("funasr", "it", "eval-zh")
        self._folder = modelscope_folder(name := self.source or _DEFAULT, "emotion2vec_base.pt")
        self.model = Model(name=name, revision=revision_of(self._folder))

    def load(self, device: "torch.device") -> Callable[[NDArray], NDArray]:
        import torch

        for config in self._folder.glob("config*.yaml"):  # FunASR hands this one value to `eval`
            sizes = yaml.safe_load(read_text(config))["model_conf"]["modalities"]["audio"]
            if not re.fullmatch(r"[][()\d\s,*+]+", sizes["feature_encoder_spec"]):
                raise MaskGCTError(f"{config} has code in its feature_encoder_spec")
        model, missing = load_funasr(self._folder, device)
        if used := [name for name in missing if ".decoder." not in name]:  # that serves pretraining
            raise MaskGCTError(f"{self.model.name} lacks {used[0]}")

        def embed(part: torch.Tensor) -> NDArray:
            (result,) = model.generate(
                part.numpy(), granularity="utterance", extract_embedding=True
            )
            return result["feats"]

        return lambda wave: np.mean(list(map(embed, windows(wave, torch.device("cpu")))), axis=0)
