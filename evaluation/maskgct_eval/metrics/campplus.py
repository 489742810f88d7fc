"""Speaker similarity by 3D-Speaker's CAM++, through FunASR."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from numpy.typing import NDArray

from maskgct_eval.metrics.base import SpeakerMetric
from maskgct_eval.scorers.base import hushed
from maskgct_eval.scorers.waves import by_torchaudio
from maskgct_eval.scorers.weights import file_model, modelscope_folder, read_tensors, require
from maskgct_plugin.errors import MaskGCTError

if TYPE_CHECKING:
    import torch


_DEFAULT = "iic/speech_campplus_sv_zh_en_16k-common_advanced"
_DEFAULT_FILE = "campplus_cn_en_common.pt"
_DEFAULT_SHA256 = "92f29b94e6948786a26778c9e302525d185bb08c8b9f5252ed98776902840199"


class CampPlus(SpeakerMetric):
    """`source` is a file of weights, a folder that holds one, or a name on ModelScope."""

    title = "CAM++"
    read = staticmethod(by_torchaudio)

    def open(self) -> None:
        require("funasr", "it", "eval-zh")
        source = self.source or _DEFAULT
        if Path(source).suffix in (".pt", ".bin"):
            self._path = Path(source)
        elif found := weights_in(folder := modelscope_folder(source, _DEFAULT_FILE)):
            self._path = found
        else:
            raise MaskGCTError(f"{folder} has no campplus*.pt or campplus*.bin")
        self.model = file_model(self._path)
        if self.source and self.model.revision != f"sha256:{_DEFAULT_SHA256}":
            variant = re.sub(r"\W", "_", self._path.stem.lower().removeprefix("campplus_"))
            self.name, self.title = f"campplus_{variant}", f"CAM++ ({variant})"

    def load(self, device: "torch.device") -> Callable[[NDArray], "torch.Tensor"]:
        import torch

        tensors = read_tensors(self._path)
        with hushed():
            from funasr.models.campplus.model import CAMPPlus
            from funasr.models.campplus.utils import extract_feature
        network = CAMPPlus(feat_dim=80, embedding_size=len(tensors["xvector.dense.linear.weight"]))
        network.load_state_dict(tensors)
        network.eval().to(device)
        # One clip at a time, since padding would shift its pooled statistics.
        return lambda wave: network(extract_feature([torch.tensor(wave)])[0].to(device))


def weights_in(folder: Path) -> Path | None:
    return next((f for f in sorted(folder.glob("campplus*")) if f.suffix in (".pt", ".bin")), None)
