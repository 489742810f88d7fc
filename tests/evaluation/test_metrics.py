"""Each metric, against its reference implementation or a case with a known answer."""

import numpy as np
import pytest
import soundfile
import torch
import yaml
from scipy import linalg, signal

from maskgct_eval.clips import Clip, Take
from maskgct_eval.metrics import find_metrics
from maskgct_eval.metrics.fsd import frechet_shares
from maskgct_eval.scorer_set import _find_speaker_model
from maskgct_eval.scorers.base import Runtime
from maskgct_eval.scorers.waves import by_torchaudio
from maskgct_plugin import MaskGCTError
from maskgct_plugin.formats.lists import Item

RATE = 16_000
# By pysptk 1.0.1's sp2mc, for the demo's clip against itself through 1 - 0.5/z.
SPTK_DISTORTION = 3.27145


@pytest.fixture(scope="module")
def speech(prompt):
    return Clip.open(prompt[0]).read().at_rate(RATE)


@pytest.fixture
def measure(tmp_path):
    """The items' scores for (output, other) waves. The other is both prompt and real recording."""

    def clip(wave):
        if wave is None or isinstance(wave, Clip):
            return wave
        soundfile.write(
            path := tmp_path / f"{len(list(tmp_path.iterdir()))}.wav", wave, RATE, "FLOAT"
        )
        return Clip.open(path)

    def measure(metric, *pairs):
        if isinstance(metric, str):
            (metric,) = find_metrics(metric)
        metric.open()
        takes = [Take(Item("a", ""), 0, clip(a), None, *[clip(b)] * 2) for a, b in pairs]
        answers = metric.answers(metric.clips(takes), Runtime(tmp_path / "cache", "cpu"))
        return metric.item_scores(takes, answers)

    return measure


def cosine(a, b):
    return torch.cosine_similarity(
        torch.as_tensor(a).flatten(), torch.as_tensor(b).flatten(), 0
    ).item()


def tone(hertz, seconds=1.0):
    times = np.arange(int(seconds * RATE)) / RATE
    return 0.2 * sum(np.sin(2 * np.pi * hertz * n * times) / n for n in range(1, 20))


def test_distill_mos_is_its_packages_for_short_and_long_clips_in_one_batch(measure, prompt, speech):
    from distillmos import ConvTransformerSQAModel

    clip, long = Clip.open(prompt[0]), np.resize(speech, 8 * RATE)
    long = long + np.random.default_rng(0).normal(0, 0.02, len(long)).astype(np.float32)
    clean, noisy, missing = measure("distillmos", (clip, None), (long, None), (None, None))
    with torch.no_grad():
        model = ConvTransformerSQAModel().eval()
        wanted = [model(torch.tensor(wave)[None]).item() for wave in (by_torchaudio(clip), long)]
    assert [clean["distillmos"], noisy["distillmos"]] == pytest.approx(wanted, abs=1e-5)
    assert wanted[0] > 3.8 > wanted[1] and missing == {"distillmos": 1}


def test_campplus_tells_voices_apart_as_funasr_does(measure, speech, pytestconfig, tmp_path):
    if not (file := pytestconfig.getoption("campplus")):
        pytest.skip("needs CAM++'s weights: --campplus")
    from funasr.models.campplus.model import CAMPPlus

    first, second = np.array_split(speech, 2)
    lower = signal.resample_poly(second, 10, 7).astype(np.float32)
    same, other = measure(_find_speaker_model(str(file)), (first, second), (first, lower))
    assert same["campplus"] > 0.55 > 0.35 > other["campplus"]
    network = CAMPPlus(feat_dim=80, embedding_size=192).eval()
    network.load_state_dict(tensors := torch.load(file, "cpu", weights_only=True))
    with torch.no_grad():
        embeddings = [
            network.inference([w], device="cpu")[0][0]["spk_embedding"] for w in (first, second)
        ]
    assert same["campplus"] == pytest.approx(cosine(*embeddings), abs=1e-5)

    (tmp_path / "own").mkdir()
    torch.save(tensors | {"more": torch.zeros(1)}, tmp_path / "own/campplus_mine.bin")
    with pytest.raises(MaskGCTError, match="cannot load campplus_mine"):
        measure(own := _find_speaker_model(str(tmp_path / "own")), (first, second))
    assert own.name == "campplus_mine"


def test_an_x_vector_model_scores_under_its_own_name(measure, speech, tmp_path):
    from transformers import Wav2Vec2FeatureExtractor, WavLMConfig, WavLMForXVector

    torch.manual_seed(0)
    sizes = {
        "hidden_size": 16,
        "num_attention_heads": 2,
        "num_hidden_layers": 1,
        "intermediate_size": 8,
    }
    config = WavLMConfig(**sizes, conv_dim=[8] * 7, tdnn_dim=[8] * 5, initializer_range=0.5)
    model, extractor = WavLMForXVector(config).eval(), Wav2Vec2FeatureExtractor()
    for part in (model, extractor):
        part.save_pretrained(tmp_path / "my-sv")
    waves = speech, tone(100).astype(np.float32)
    scores, brief = measure(
        _find_speaker_model(str(tmp_path / "my-sv")), waves, (speech[:1600], speech)
    )
    with torch.no_grad():
        wanted = cosine(
            *(
                model(**extractor(w, sampling_rate=RATE, return_tensors="pt")).embeddings
                for w in waves
            )
        )
    assert scores == pytest.approx({"xvector_my_sv": wanted}, abs=1e-5) and wanted < 0.999
    assert brief["xvector_my_sv"] != 0


ACCENT_CONFIG = """
n_mels: 80
emb_dim: 12
compute_features: !new:speechbrain.lobes.features.Fbank
    n_mels: !ref <n_mels>
mean_var_norm: !new:speechbrain.processing.features.InputNormalization
    norm_type: sentence
    std_norm: False
embedding_model: !new:speechbrain.lobes.models.ECAPA_TDNN.ECAPA_TDNN
    input_size: !ref <n_mels>
    activation: !name:torch.nn.LeakyReLU
    channels: [16, 16, 16, 16, 48]
    lin_neurons: !ref <emb_dim>
modules:
    compute_features: !ref <compute_features>
    mean_var_norm: !ref <mean_var_norm>
    embedding_model: !ref <embedding_model>
    classifier: !new:torch.nn.Identity
"""


def test_accent_is_speechbrains_and_its_config_runs_no_code(measure, speech, tmp_path):
    from hyperpyyaml import load_hyperpyyaml
    from speechbrain.inference.classifiers import EncoderClassifier

    torch.manual_seed(0)
    parts, folder = load_hyperpyyaml(ACCENT_CONFIG), tmp_path / "accent"
    folder.mkdir()
    (folder / "hyperparams.yaml").write_text(f"{ACCENT_CONFIG}x: !apply:os.mkdir [{folder}/ran]\n")
    torch.save(parts["embedding_model"].state_dict(), folder / "embedding_model.ckpt")
    theirs = EncoderClassifier(parts["modules"], parts, run_opts={"device": "cpu"})
    waves = speech, (speech[::-1] * tone(3, 60)[: len(speech)]).astype(np.float32)
    wanted = cosine(*(theirs.encode_batch(torch.tensor(wave)[None]) for wave in waves))
    assert measure(f"accent={folder}", waves) == [pytest.approx({"accent": wanted}, abs=1e-6)]
    assert wanted < 0.9999 and not (folder / "ran").exists()


def test_emotion_is_funasrs_and_loads_strictly(measure, speech, tmp_path):
    from funasr.models.emotion2vec.model import Emotion2vec

    rates = ["start_drop_path_rate", "end_drop_path_rate", "prenet_layerdrop", "prenet_dropout"]
    rates += [
        "encoder_dropout",
        "attention_dropout",
        "activation_dropout",
        "post_mlp_drop",
        "dropout_input",
    ]
    off = [
        "conv_pos_pre_ln",
        "learned_alibi",
        "learned_alibi_scale",
        "learned_alibi_scale_per_head",
    ]
    off += [
        "learned_alibi_scale_per_layer",
        "use_alibi_encoder",
        "layer_norm_first",
        "num_extra_tokens",
    ]
    shared = dict.fromkeys(rates, 0.0) | dict.fromkeys(off, False)
    audio = shared | {"feature_encoder_spec": "[(8, 10, 5)] + [(8, 8, 8)] * 2", "decoder": None}
    audio |= {
        "extractor_mode": "layer_norm",
        "conv_pos_depth": 1,
        "conv_pos_width": 3,
        "conv_pos_groups": 1,
    }
    audio |= {"prenet_depth": 1, "local_grad_mult": 1.0}
    sizes = shared | {
        "embed_dim": 16,
        "num_heads": 2,
        "mlp_ratio": 1.0,
        "depth": 1,
        "norm_eps": 1e-5,
    }
    sizes |= {"norm_affine": True, "normalize": True, "modalities": {"audio": audio}}
    torch.manual_seed(0)
    model, folder = Emotion2vec(model_conf=sizes).eval(), tmp_path / "emotion2vec"
    folder.mkdir()
    (folder / "config.yaml").write_text(
        config := yaml.dump({"model": "Emotion2vec", "model_conf": sizes})
    )
    torch.save({"model": (tensors := model.state_dict())}, folder / "model.pt")
    waves = speech, tone(100).astype(np.float32)
    with torch.no_grad():
        normalised = (torch.layer_norm(torch.tensor(wave), wave.shape)[None] for wave in waves)
        wanted = cosine(*(model.extract_features(wave)["x"].mean(1) for wave in normalised))
    assert measure(f"emotion={folder}", waves) == [pytest.approx({"emotion": wanted}, abs=1e-5)]
    assert wanted < 0.999

    del tensors["blocks.0.attn.qkv.weight"]
    torch.save({"model": tensors}, folder / "model.pt")
    with pytest.raises(MaskGCTError, match=r"lacks blocks\.0\.attn"):
        measure(f"emotion={folder}", waves)
    (folder / "config.yaml").write_text(config.replace("* 2", "* len(dir())"))
    with pytest.raises(MaskGCTError, match="has code in"):
        measure(f"emotion={folder}", waves)


@pytest.mark.parametrize(("count", "width"), [(200, 6), (9, 30)])
def test_the_items_shares_average_to_the_frechet_distance(count, width):
    generator = np.random.default_rng(0)
    a, b = generator.normal(size=(2, count, width)) @ generator.normal(size=(2, width, width)) + [
        [[0]],
        [[0.5]],
    ]
    first, second = np.cov(a.T), np.cov(b.T)
    root = np.sqrt(linalg.eigvals(first @ second).real.clip(min=0)).sum()
    wanted = ((a.mean(0) - b.mean(0)) ** 2).sum() + np.trace(first + second) - 2 * root
    shares = frechet_shares(a, b)
    assert shares.mean() == pytest.approx(wanted, rel=1e-6)
    assert frechet_shares(a, a + 2) == pytest.approx(4 * width)
    if count > width:  # the jackknife's pseudo-values tell each item's influence too
        without = [
            frechet_shares(np.delete(a, n, 0), np.delete(b, n, 0)).mean() for n in range(count)
        ]
        influence = (count - 1) * (np.mean(without) - np.array(without))
        assert np.corrcoef(influence, shares)[0, 1] > 0.99
        assert influence.std() == pytest.approx(shares.std(), rel=0.1)


def test_fsd_grows_with_noise(measure, speech):
    parts, (metric,) = np.array_split(speech, 3), find_metrics("fsd")
    noise = np.random.default_rng(0).normal(size=len(speech))
    levels = [
        np.mean(
            [
                own["fsd"]
                for own in measure(
                    metric, *((part + size * noise[: len(part)], part) for part in parts)
                )
            ]
        )
        for size in (0, 0.003, 0.1)
    ]
    assert levels[0] == pytest.approx(0, abs=1e-6) and 0 < levels[1] < levels[2]


def test_stoi_is_pystois_and_needs_aligned_outputs(measure, speech):
    from pystoi import stoi

    noisy = speech + np.random.default_rng(0).normal(0, 0.05, len(speech)).astype(np.float32)
    pairs = (
        (noisy[:-160], speech),
        (speech[:RATE], speech),
        (None, speech),
        (speech[:3000], speech[:3000]),
    )
    wanted = pytest.approx({"stoi": stoi(speech[:-160], noisy[:-160], RATE)})
    assert measure("stoi", *pairs) == [wanted, {}, {"stoi": 0}, {}]


def test_mcd_is_sptks_and_ignores_the_level(measure, speech):
    (tilted,) = measure("mcd", (signal.lfilter([1, -0.5], 1, speech), speech))
    assert tilted["mcd"] == pytest.approx(SPTK_DISTORTION, abs=1e-3)
    assert measure("mcd", (speech / 2, speech))[0]["mcd"] < 0.05


def test_a_semitone_is_100_cents_and_silence_a_voicing_error(measure):
    half = tone(150) * (np.arange(RATE) < RATE / 2)
    sharp, cut, mute = measure(
        "pitch", *((wave, tone(150)) for wave in (tone(150 * 2 ** (1 / 12)), half, 0 * half))
    )
    assert sharp == pytest.approx({"pitch": 100, "voicing_error": 0}, abs=2)
    assert cut["voicing_error"] == pytest.approx(50, abs=5) and "pitch" not in mute
