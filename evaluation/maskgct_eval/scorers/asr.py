"""ASR models, each fed and decoded as in the published script that uses it."""

import ctypes
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from numpy.typing import NDArray

from maskgct_eval.clips import Clip
from maskgct_eval.protocols import PARAFORMER
from maskgct_eval.results import Model
from maskgct_eval.scorers.base import RATE, Scorer
from maskgct_eval.scorers.weights import load_funasr, modelscope_folder, require
from maskgct_plugin.checkpoints.hub import commit_of, hub_folder, revision_of
from maskgct_plugin.errors import MaskGCTError
from maskgct_plugin.files import read_json

if TYPE_CHECKING:
    import torch

Transcribe = Callable[[Sequence[Clip]], list[str]]

# What FunASR means by that name. The Hugging Face Hub has another model under it.
_PUBLISHED_PARAFORMER = (
    "iic/speech_seaco_paraformer_large_asr_nat-zh-cn-16k-common-vocab8404-pytorch"
)


class AsrScorer(Scorer):
    title = "Transcribing"

    def __init__(self, name: str, folder: Path, language: str) -> None:
        self.model = Model(name=name, revision=revision_of(folder))
        self._folder, self._language = folder, language
        self._revision = commit_of(folder)

    def identity(self) -> object:
        return type(self).__name__, self.model.revision, self._language


class Whisper(AsrScorer):
    """As seed-tts-eval runs it, but that speech past 30 s is transcribed too."""

    is_batched = True

    def load(self, device: "torch.device") -> Transcribe:
        from scipy import signal

        from maskgct_plugin.pretrained import whisper

        model = whisper.Whisper(self.model.name, device, self._revision)

        def resampled(clip: Clip) -> NDArray:
            samples, rate = (recording := clip.read()).samples, recording.rate
            return (
                samples if rate == RATE else signal.resample(samples, len(samples) * RATE // rate)
            )

        return lambda clips: model.transcribe(list(map(resampled, clips)), self._language)


class Ctc(AsrScorer):
    """Greedy, and one clip at a time, since padding changes what some of these models output."""

    def load(self, device: "torch.device") -> Transcribe:
        from transformers import AutoModelForCTC

        from maskgct_plugin.pretrained.loading import load_model

        model, processor = load_model(AutoModelForCTC, self.model.name, device, self._revision)

        def transcribe(clip: Clip) -> str:
            inputs = processor(clip.read().at_rate(RATE), sampling_rate=RATE, return_tensors="pt")
            return processor.batch_decode(model(**inputs.to(device)).logits.argmax(-1))[0]

        return lambda clips: list(map(transcribe, clips))


class FasterWhisper(AsrScorer):
    """As F5-TTS runs it: beam 5, in fp16 on a GPU. A CPU has no fp16, and takes fp32."""

    def load(self, device: "torch.device") -> Transcribe:
        import ctranslate2
        from faster_whisper import WhisperModel

        if device.type == "cuda":
            load_cublas_12()
        # The weights come first: faster-whisper would fetch them unchecked and unseen.
        hub_folder(name := self.model.name, ["model.bin"], revision=self._revision)
        model = WhisperModel(
            name,
            device=device.type,
            device_index=device.index or 0,
            compute_type="float16" if device.type == "cuda" else "float32",
            revision=self._revision,
        )

        def transcribe(clip: Clip) -> str:
            ctranslate2.set_random_seed(0)  # it samples where a beam's result looks wrong
            segments, _ = model.transcribe(str(clip.path), beam_size=5, language=self._language)
            return " ".join(segment.text for segment in segments)

        return lambda clips: list(map(transcribe, clips))


def load_cublas_12() -> None:
    """CTranslate2 opens this library by name at its first clip, and torch brings version 13."""
    folders = [Path(root, "nvidia/cublas/lib") for root in sys.path]
    folder = next((f for f in folders if (f / "libcublas.so.12").exists()), None)
    try:
        for name in ("libcublasLt.so.12", "libcublas.so.12") if sys.platform == "linux" else ():
            ctypes.CDLL(str(folder / name) if folder else name)
    except OSError as error:
        raise MaskGCTError(
            "faster-whisper needs cuBLAS 12 on a GPU: pip install nvidia-cublas-cu12"
        ) from error


class Paraformer(AsrScorer):
    _FILES = ("config.yaml", "configuration.json", "model.pt", "am.mvn", "seg_dict", "tokens.json")

    def load(self, device: "torch.device") -> Transcribe:
        import torch

        name, folder = self.model.name, self._folder
        if name != PARAFORMER:
            folder = hub_folder(name, self._FILES, revision=self._revision)
        model, _ = load_funasr(folder, device)

        def transcribe(clip: Clip) -> str:
            with torch.random.fork_rng(devices=[]):
                torch.default_generator.manual_seed(0)  # its front end dithers
                results = model.generate(input=str(clip.path.absolute()), batch_size_s=300)
            return results[0]["text"] if results else ""

        return lambda clips: list(map(transcribe, clips))


def open_asr(name: str, language: str) -> AsrScorer:
    """`name` is a folder or on the hub. Its config tells which library runs it."""
    if name == PARAFORMER:
        require("funasr", name, "eval-zh")
        return Paraformer(name, modelscope_folder(_PUBLISHED_PARAFORMER, "model.pt"), language)
    folder = hub_folder(name, ("config.json", "config.yaml"), first_of=True)
    kind: type[AsrScorer]
    if (folder / "config.json").exists():
        config = read_json(folder / "config.json")
        if "model_type" in config:
            kind = Whisper if config["model_type"] == "whisper" else Ctc
        else:
            kind = FasterWhisper
    elif (folder / "config.yaml").exists():
        require("funasr", name, "eval-zh")
        kind = Paraformer
    else:
        raise MaskGCTError(f"{name} has neither config.json nor config.yaml")
    return kind(name, folder, language)
