"""Accent similarity, by CommonAccent's ECAPA-TDNN through SpeechBrain, as in the MaskGCT paper."""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import yaml
from numpy.typing import NDArray

from maskgct_eval.metrics.base import SimilarityMetric
from maskgct_eval.results import Model
from maskgct_eval.scorers.waves import by_torchaudio
from maskgct_eval.scorers.weights import read_tensors, require
from maskgct_plugin.checkpoints.hub import hub_folder, revision_of

if TYPE_CHECKING:
    import torch


_DEFAULT = "Jzuluaga/accent-id-commonaccent_ecapa"
_CONFIG, _WEIGHTS = "hyperparams.yaml", "embedding_model.ckpt"


class Accent(SimilarityMetric):
    title = "Accent SIM"
    read = staticmethod(by_torchaudio)

    def open(self) -> None:
        require("speechbrain", "it", "eval")
        self._folder = hub_folder(name := self.source or _DEFAULT, [_CONFIG, _WEIGHTS])
        self.model = Model(name=name, revision=revision_of(self._folder))

    def load(self, device: "torch.device") -> Callable[[NDArray], "torch.Tensor"]:
        import torch
        from speechbrain.lobes.features import Fbank
        from speechbrain.lobes.models.ECAPA_TDNN import ECAPA_TDNN
        from speechbrain.processing.features import InputNormalization
        from speechbrain.utils.importutils import LazyModule

        # These stand for optional packages, and raise at whatever walks `sys.modules` later.
        for name in [name for name, each in sys.modules.items() if isinstance(each, LazyModule)]:
            del sys.modules[name]

        arguments = _read_arguments(self._folder / _CONFIG)
        features = Fbank(**arguments("compute_features")).to(device)
        normalize = InputNormalization(**arguments("mean_var_norm")).eval()
        network = ECAPA_TDNN(**arguments("embedding_model"))
        network.load_state_dict(read_tensors(self._folder / _WEIGHTS))
        network.eval().to(device)
        whole = torch.ones(1, device=device)
        return lambda wave: network(
            normalize(features(torch.tensor(wave, device=device)[None]), whole), whole
        )


def _read_arguments(path: Path) -> Callable[[str], dict[str, Any]]:
    """The config as data. SpeechBrain's own loader would call any function that it names."""
    from torch import nn

    text = path.read_text(encoding="utf-8")
    root: Any = yaml.compose(text, yaml.SafeLoader)
    nodes = {key.value: node for key, node in root.value}

    def value(node: yaml.Node) -> Any:
        if node.tag == "!ref":
            return value(nodes[node.value.strip("<>")])
        if node.tag.startswith("!name:torch.nn."):
            return getattr(nn.modules.activation, node.tag.removeprefix("!name:torch.nn."))
        return yaml.safe_load(yaml.serialize(node))

    return lambda section: {key.value: value(node) for key, node in nodes[section].value}
