"""The pretrained models that hear the clips."""

import subprocess
import sys

import numpy as np
import published_checkpoints
import pytest
import soundfile
import torch

from maskgct_eval.clips import Clip
from maskgct_eval.metrics import find_metrics, sim_o
from maskgct_eval.protocols import choose_protocol, count_errors
from maskgct_eval.scorers.asr import open_asr
from maskgct_eval.scorers.base import Runtime
from maskgct_plugin import MaskGCTError
from maskgct_plugin.fingerprint import file_sha256

CPU = torch.device("cpu")
# What independent code gives for the same weights and wave: UniSpeech's ECAPA-TDNN, as in
# seed-tts-eval 752f429, over the WavLM of s3prl 0.4.18; and SpeechMOS 1.2.0.
EMBEDDING_START = [
    -0.0613,
    -0.7481,
    0.9052,
    0.104,
    0.6956,
    -0.5739,
    -1.1502,
    -0.3525,
    0.8181,
    0.292,
]
EMBEDDING_NORM, EMBEDDING_SUM, OPINION = 10.83549, 6.88935, 1.899429


@pytest.fixture
def chirp(tmp_path):
    soundfile.write(tmp_path / "chirp.wav", published_checkpoints.wave(), 24_000, "FLOAT")
    return Clip.open(tmp_path / "chirp.wav")


def score(scorer, clip, folder):
    return scorer.answers([clip], Runtime(folder / "cache", "cpu"))[clip.content]


def opened(name):
    (metric,) = find_metrics(name)
    metric.open()
    return metric


def errors(text, transcript):
    protocol = choose_protocol("normalized", "", "en")
    return count_errors(protocol.asked(text), protocol.heard(transcript)).percent


def test_the_verifier_agrees_with_the_official_code(chirp, tmp_path, monkeypatch):
    tensors, path = published_checkpoints.verifier(), tmp_path / "wavlm_large_finetune.pth"
    assert len(tensors) == 711
    torch.save({"model": tensors}, path)
    del tensors
    model = opened(f"sim_o={path}")
    embedding = model.load(CPU)(model.read(chirp)).detach().numpy()
    np.testing.assert_allclose(embedding[:10], EMBEDDING_START, atol=1e-4)
    assert np.linalg.norm(embedding) == pytest.approx(EMBEDDING_NORM, abs=1e-4)
    assert embedding.sum() == pytest.approx(EMBEDDING_SUM, abs=3e-4)

    assert model.name == "other_wavlm"
    monkeypatch.setattr(sim_o, "OFFICIAL_SHA256", file_sha256(path))
    assert opened(f"sim_o={path}").name == "sim_o"
    path.unlink()


def test_utmos_agrees_with_the_official_code_and_loads_strictly(chirp, tmp_path):
    tensors, path = published_checkpoints.utmos(), tmp_path / "utmos.pt"
    torch.save(tensors, path)
    assert score(opened(f"utmos={path}"), chirp, tmp_path) == pytest.approx(
        {"utmos": OPINION}, abs=1e-4
    )

    hollow = {name: torch.zeros(()).expand(tensor.shape) for name, tensor in tensors.items()}
    for broken, message in (
        ({k: v for k, v in hollow.items() if k != "judge_emb"}, "lacks judge_emb"),
        ({**hollow, "wav2vec2.more": torch.zeros(1)}, "unexpected tensor, wav2vec2.more"),
        ({**hollow, "judge_emb": torch.zeros(2)}, "judge_emb is not of shape"),
        ({**hollow, "code": Clip}, "holds more than weights"),
    ):
        torch.save(broken, path)
        with pytest.raises(MaskGCTError, match=message):
            score(opened(f"utmos={path}"), chirp, tmp_path)


@pytest.mark.parametrize("name", ["openai/whisper-tiny", "facebook/wav2vec2-base-960h"])
def test_a_recogniser_hears_the_words(name, prompt, tmp_path):
    asr = open_asr(name, "en")
    assert errors(prompt[1], score(asr, Clip.open(prompt[0]), tmp_path)) < 15
    assert len(asr.model.revision) == 40


def test_faster_whisper_hears_the_words(prompt, tmp_path):
    from ctranslate2.converters import TransformersConverter

    files = ["tokenizer.json", "preprocessor_config.json"]
    TransformersConverter("openai/whisper-tiny", copy_files=files).convert(str(tmp_path / "ct2"))
    asr = open_asr(str(tmp_path / "ct2"), "en")
    assert type(asr).__name__ == "FasterWhisper"
    assert errors(prompt[1], score(asr, Clip.open(prompt[0]), tmp_path)) < 15


def test_whisper_hears_past_thirty_seconds(prompt, tmp_path):
    samples, rate = soundfile.read(prompt[0])
    soundfile.write(
        tmp_path / "late.wav", np.concatenate([samples, np.zeros(27 * rate), samples]), rate
    )
    asr = open_asr("openai/whisper-tiny", "en")
    heard = score(asr, Clip.open(tmp_path / "late.wav"), tmp_path)
    assert errors(f"{prompt[1]} {prompt[1]}", heard) < 30


def test_silence_is_like_no_voice(tmp_path):
    soundfile.write(tmp_path / "silence.wav", np.zeros(16_000), 16_000)
    assert not any(score(opened("resemblyzer"), Clip.open(tmp_path / "silence.wav"), tmp_path))


@pytest.mark.skipif(sys.platform != "linux", reason="CTranslate2's own cuBLAS is Linux's")
def test_the_cublas_that_ctranslate2_opens_by_name_is_there():
    code = (
        "import ctypes, torch\n"
        "from maskgct_eval.scorers.asr import load_cublas_12\n"
        "load_cublas_12()\n"
        "ctypes.CDLL('libcublas.so.12').cublasCreate_v2\n"
        "assert 'libnvrtc.so.12' not in open('/proc/self/maps').read()"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


def test_paraformers_dither_is_the_same_for_a_clip_in_any_order(
    chirp, prompt, tmp_path, monkeypatch
):
    """FunASR's real front end, under a stand-in for its network."""
    import funasr
    from funasr.frontends.wav_frontend import WavFrontend

    class Model:
        def __init__(self, **_):
            self.front_end = WavFrontend()

        def generate(self, input, **_):
            wave = torch.tensor(soundfile.read(input, dtype="float32")[0])
            return [
                {"text": repr(self.front_end(wave[None], [len(wave)])[0].double().sum().item())}
            ]

    monkeypatch.setattr(funasr, "AutoModel", Model)
    (tmp_path / "config.yaml").touch()
    transcribe, other = open_asr(str(tmp_path), "zh").load(CPU), Clip.open(prompt[0])
    assert transcribe([chirp, other]) == transcribe([other, chirp])[::-1]
