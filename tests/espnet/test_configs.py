"""The configs of conf/, most of which are too large to train in a test."""

from pathlib import Path
from types import SimpleNamespace

import pytest
import torch

from maskgct_plugin.checkpoints import published
from maskgct_plugin.checkpoints.config import CheckpointConfig, CodecsConfig
from maskgct_plugin.checkpoints.loading import build_codec, build_part
from maskgct_plugin.data.dump import write_json
from maskgct_plugin.data.parts import CodecsFolder, read_yaml
from maskgct_plugin.errors import MaskGCTError
from maskgct_plugin.espnet.training import tasks
from maskgct_plugin.espnet.training.batches import fit_to_gpus
from maskgct_plugin.espnet.training.codec_losses import mel_loss, relative_feature_loss
from maskgct_plugin.espnet.training.codec_models import SemanticCodecTraining
from maskgct_plugin.espnet.training.token_models import S2ATraining
from maskgct_plugin.models.codecs.vq_vae import VqVae
from maskgct_plugin.models.config import S2AConfig, VqVaeConfig
from maskgct_plugin.models.s2a import S2A

CONF = Path(__file__).parents[2] / "conf"
PUBLISHED = CheckpointConfig(**published.config(published.SIZES, ["_"]))


def build(path, tmp_path, monkeypatch):
    """The training wrapper, with no memory behind it."""
    action, _, part = path.stem.partition("_")
    part, inherits = part or "t2s", path.with_name("inherits")
    folder = CONF / inherits.read_text().strip() if inherits.exists() else path.parent
    codecs = CodecsConfig(**read_yaml(folder / "codecs.yaml"))
    write_json(tmp_path / "codecs.json", {"config": codecs.model_dump(mode="json")})
    write_json(tmp_path / "vocabulary.json", {"tokens": list(range(1024))})
    monkeypatch.setattr(CodecsFolder, "part", lambda _, name: build_codec(codecs, name))

    monkeypatch.setattr(tasks, "start_from_codebooks", lambda *_: None)  # which reads a dump

    task = tasks.TASKS[part.rstrip("_01")]
    args = task.get_parser().parse_args(["--config", str(path), "--output_dir", "unused"])
    args.part, args.codecs, args.vocabulary = part, tmp_path, tmp_path / "vocabulary.json"
    if action == "finetune":
        args.network_conf = read_yaml(path.with_name(f"train_{part}.yaml"))["network_conf"]
    with torch.device("meta"):
        model = task.build_model(args)
    return args, model


@pytest.mark.parametrize(
    "path",
    [path for path in sorted(CONF.glob("*/*.yaml")) if path.stem.startswith(("train", "fine"))],
    ids=lambda path: f"{path.parent.name}/{path.stem}",
)
def test_a_config_builds_its_network(path, tmp_path, monkeypatch):
    args, model = build(path, tmp_path, monkeypatch)
    assert args.num_iters_per_epoch and args.max_epoch
    size = sum(parameter.numel() for parameter in model.finished().parameters())
    if path.parent.name == "large" and args.part != "duration":
        with torch.device("meta"):
            assert size == sum(p.numel() for p in build_part(PUBLISHED, args.part).parameters())
    elif path.parent.name == "nano":
        assert size < 3e6


def test_the_large_codecs_are_the_published_ones():
    assert (
        CheckpointConfig(**PUBLISHED.model_dump() | read_yaml(CONF / "large/codecs.yaml"))
        == PUBLISHED
    )


@pytest.mark.parametrize(
    ("gpus", "gigabytes", "passes"), [(8, 79.6, 1), (1, 79.6, 5), (8, 23.6, 5), (4, 39.5, 3)]
)
def test_an_update_has_the_same_frames_on_any_gpus(monkeypatch, gpus, gigabytes, passes):
    card = SimpleNamespace(total_memory=gigabytes * 2**30)
    monkeypatch.setattr(torch.cuda, "get_device_properties", lambda _: card)
    parse, config = tasks.T2STask.get_parser().parse_args, str(CONF / "large/train_t2s.yaml")
    fit_to_gpus(args := parse(["--config", config, "--ngpu", str(gpus)]), can_accumulate=True)
    assert (args.accum_grad, args.num_iters_per_epoch) == (passes, 10_000 * passes)
    assert args.batch_bins * passes == pytest.approx(80_000, abs=passes)
    with pytest.raises(MaskGCTError, match="does not train in 12 GB"):
        fit_to_gpus(parse(["--config", config, "--ngpu", "1", "--gpu_memory", "12"]), True)


def test_the_large_configs_train_as_published(tmp_path, monkeypatch):
    _, codec = build(CONF / "large/train_acoustic_codec.yaml", tmp_path, monkeypatch)
    assert codec.weights == {
        "mel": 10,
        "adversarial": 2,
        "features": 2,
        "quantizer": 1,
        "latent": 0,
    }
    assert codec.commitment_weight == 0.25
    _, duration = build(CONF / "large/train_duration.yaml", tmp_path, monkeypatch)
    assert duration.network.config.guidance > 0
    sizes = {"transformer": {"width": 64, "layers": 1, "heads": 2}, "levels": 12}
    (s2a := S2A(S2AConfig(**sizes, semantic_codes=99, acoustic_codes=99))).initialize()
    assert S2ATraining(s2a, first_level=1).level_weights.tolist() == list(range(12, 1, -1))
    for layer in (
        s2a.semantic_embedding,
        s2a.token_embeddings[3],
        s2a.heads[0],
        s2a.condition_mlp[0],
    ):
        assert layer.weight.std().item() == pytest.approx(0.02, rel=0.1)
    assert not s2a.heads[0].bias.any() and s2a.transformer.norm.gain.bias.all()
    greedy = [level.greedy_single_step for level in PUBLISHED.presets.paper.s2a]
    assert greedy == [level.steps == 1 for level in PUBLISHED.presets.paper.s2a]


def test_feature_matching_is_relative():
    real = [[torch.full((4,), 10.0), torch.full((4,), -0.1), torch.zeros(1)]]
    fake = [[1.2 * real[0][0], 1.4 * real[0][1], torch.ones(1)]]
    assert relative_feature_loss(fake, real).item() == pytest.approx(0.3)


def test_ten_times_the_amplitude_costs_one_at_each_of_seven_scales():
    noise = torch.randn(2, 9600, generator=torch.Generator().manual_seed(0))
    assert mel_loss(10 * noise, noise).item() == pytest.approx(7, rel=0.02)


def test_codes_that_nothing_chooses_are_revived():
    def in_use(**options):
        torch.manual_seed(0)
        size = {"width": 16, "inner_width": 16, "layers": 1}
        network = VqVae(VqVaeConfig(feature_width=16, codes=32, code_width=16, backbone=size))
        network.encoder[1].bias.data += 5  # so that one code is nearest to every frame
        model, features = (
            SemanticCodecTraining(network, torch.nn.Identity(), **options),
            torch.randn(1, 200, 16),
        )
        for _ in range(4):
            model(features)
        return len(network.encode(features[0]).unique())

    assert in_use() < 4 < 24 < in_use(revive_after=2)
