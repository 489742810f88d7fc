"""A metric of your own: wide-band PESQ. Its package needs a C compiler: pip install pesq.

maskgct-eval score LIST WAV_DIR --out DIR --metrics examples/pesq_metric.py
"""

from collections.abc import Callable

from numpy.typing import NDArray
from pesq import pesq

from maskgct_eval import IntrusiveMetric


class Pesq(IntrusiveMetric):
    title = "PESQ"
    worst = 1.0  # what a missing output counts as

    def load(self, device: object) -> Callable[[NDArray, NDArray], float]:
        return lambda output, real: pesq(self.rate, real, output, "wb")
