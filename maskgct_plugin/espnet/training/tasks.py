"""The ESPnet task of each network. They read a dump's archives."""

import argparse
import functools
import inspect
from collections.abc import Callable, Collection
from pathlib import Path
from typing import Any

import kaldiio
import numpy as np
import torch
from espnet2.tasks.abs_task import AbsTask, optim_classes
from espnet2.train.dataset import DATA_TYPES
from espnet2.utils.nested_dict_action import NestedDictAction
from espnet2.utils.types import str2bool, str_or_none
from numpy.typing import NDArray
from torch.nn.utils.rnn import pad_sequence

from maskgct_plugin.audio.units import SAMPLES_PER_FRAME
from maskgct_plugin.checkpoints.checkpoint import Checkpoint
from maskgct_plugin.checkpoints.loading import build_codec, build_s2a, build_t2s
from maskgct_plugin.data.dump import read_stored
from maskgct_plugin.data.parts import CodecsFolder, pretrained_part
from maskgct_plugin.data.splits import ARCHIVE_TYPE
from maskgct_plugin.errors import MaskGCTError
from maskgct_plugin.espnet.training import previews
from maskgct_plugin.espnet.training.fine_tuning import add_lora, extend_phones
from maskgct_plugin.espnet.training.muon import Muon
from maskgct_plugin.espnet.training.nano.initial import start_from_codebooks
from maskgct_plugin.espnet.training.nano.wrappers import EnvelopeS2ATraining, StudentTraining
from maskgct_plugin.espnet.training.token_models import (
    AutoregressiveTraining,
    DurationTraining,
    S2ATraining,
    T2STraining,
    TokenTraining,
)
from maskgct_plugin.espnet.training.trainer import PartGANTrainer, PartTrainer
from maskgct_plugin.models.autoregressive import AutoregressiveT2S
from maskgct_plugin.models.config import DurationConfig, S2AConfig, T2SConfig
from maskgct_plugin.models.duration import DurationModel
from maskgct_plugin.models.masked import MaskedModel
from maskgct_plugin.models.nano.config import StudentConfig
from maskgct_plugin.models.nano.envelope_s2a import EnvelopeS2A
from maskgct_plugin.models.nano.student import Student
from maskgct_plugin.models.s2a import S2A
from maskgct_plugin.models.t2s import T2S
from maskgct_plugin.models.transformer import Transformer

optim_classes["muon"] = Muon
# From 202611, ESPnet's own `kaldi_ark` refuses archives that hold NumPy's format.
DATA_TYPES[ARCHIVE_TYPE] = {"func": kaldiio.load_scp, "kwargs": [], "help": "A dump's archives"}

Streams = dict[str, NDArray]
Preprocess = Callable[[str, Streams], Streams]


class _PartTask(AbsTask):
    trainer = PartTrainer
    data_names: tuple[str, ...]

    @classmethod
    def add_task_arguments(cls, parser: argparse.ArgumentParser) -> None:
        add = parser.add_argument_group("MaskGCT").add_argument
        add("--part", help="The network's name in a checkpoint")
        add("--codecs", help="The folder of the dump's codecs")
        add("--model_conf", action=NestedDictAction, default={}, help="Examples and losses")
        add("--inference_model", default="latest.pth", help="The weights to export at the end")
        fits = "The batch_bins or batch_size that fits one GPU, by its gigabytes"
        add("--batch_per_gpu", action=NestedDictAction, default={}, help=fits)
        add("--gpu_memory", type=float, help="In GB; by default that of the smallest card")
        parser.set_defaults(
            best_model_criterion=[("valid", "loss", "min")],
            keep_nbest_models=1,
            unused_parameters=True,  # a step trains some of S2A's heads, or half of a GAN
            num_att_plot=3,  # the number of audio samples
        )

    @classmethod
    def build_collate_fn(cls, args: argparse.Namespace, train: bool) -> Callable[..., Any]:
        return _collate

    @classmethod
    def required_data_names(cls, train: bool = True, inference: bool = False) -> tuple[str, ...]:
        return cls.data_names

    @classmethod
    def optional_data_names(cls, train: bool = True, inference: bool = False) -> tuple[str, ...]:
        return "durations", "acoustic", "timbre", "perturbed"

    @classmethod
    def build_optimizers(
        cls, args: argparse.Namespace, model: torch.nn.Module
    ) -> list[torch.optim.Optimizer]:
        if args.optim == "muon":
            return [_optimizer(args.optim, args.optim_conf, model)]
        return super().build_optimizers(args, model)


class _TokenTask(_PartTask):
    @classmethod
    def add_task_arguments(cls, parser: argparse.ArgumentParser) -> None:
        super().add_task_arguments(parser)
        add = parser.add_argument_group("MaskGCT's transformers").add_argument
        add("--network_conf", action=NestedDictAction, default={}, help="A new network's sizes")
        add("--vocabulary", help="The vocabulary.json of the text's ids")
        add("--pretrained", type=str_or_none, help="Fine-tune this model's network")
        add("--lora_rank", type=int, default=0, help="Fine-tune by LoRA of this rank")
        less = "Keep each block's input alone, for a third more arithmetic"
        add("--activation_checkpointing", type=str2bool, default=False, help=less)
        add("--compile", type=str2bool, default=False, help="Fuse kernels by torch.compile")
        add("--valid_asr", type=str_or_none, help="The ASR model for the audio samples' WER")
        add("--valid_speaker", default="resemblyzer", help="The speaker model for their similarity")

    @classmethod
    def build_preprocess_fn(cls, args: argparse.Namespace, train: bool) -> None:
        return None

    @classmethod
    def build_network(cls, args: argparse.Namespace, new: Callable[[int], Any]) -> Any:
        """The pretrained network, or `new` for this many text tokens."""
        network = cls._first_weights(args, new)
        for transformer in (part for part in network.modules() if isinstance(part, Transformer)):
            # A config.yaml that is being read back may lack these.
            transformer.checkpoints_activations = getattr(args, "activation_checkpointing", False)
            if getattr(args, "compile", False):
                transformer.compile_blocks()
        return network

    @classmethod
    def _first_weights(cls, args: argparse.Namespace, new: Callable[[int], Any]) -> Any:
        tokens = len(read_stored(Path(args.vocabulary))["tokens"]) if args.vocabulary else 0
        if not args.pretrained:
            if args.lora_rank:
                raise MaskGCTError("--lora_rank needs --pretrained")
            return new(tokens)
        pretrained = Checkpoint.open(args.pretrained)
        network = pretrained_part(pretrained, args.part).requires_grad_(True)
        if args.network_conf.get("autoregressive") and not isinstance(network, AutoregressiveT2S):
            raise MaskGCTError("a masked T2S cannot be fine-tuned into an autoregressive one")
        if name := args.network_conf.get("mask_schedule"):
            network.config = network.config.model_copy(update={"mask_schedule": name})
        old_tokens = len(pretrained.config.vocabulary.tokens)
        if isinstance(network, T2S | DurationModel):
            extend_phones(network, old_tokens, tokens)
        if args.lora_rank:
            add_lora(network, args.lora_rank, old_tokens)
        return network


class T2STask(_TokenTask):
    data_names = ("phones", "semantic")

    @classmethod
    def build_model(cls, args: argparse.Namespace) -> TokenTraining:
        codecs = CodecsFolder(Path(args.codecs))

        def new(tokens: int) -> T2S:
            sizes = {"phones": tokens, "semantic_codes": codecs.config.semantic_codec.codes}
            network = build_t2s(T2SConfig.parse(sizes | args.network_conf, "network_conf"))
            _start(network, codecs)
            return network

        network = cls.build_network(args, new)
        training = AutoregressiveTraining if network.config.autoregressive else T2STraining
        model = _wrap(training, args, network)
        pretrained = Checkpoint.open(args.pretrained) if args.pretrained else None
        experiment = Path(args.output_dir).parent
        model.preview = functools.partial(previews.t2s_samples, codecs, experiment, pretrained)
        return model


class S2ATask(_TokenTask):
    data_names = ("semantic", "acoustic")

    @classmethod
    def build_model(cls, args: argparse.Namespace) -> S2ATraining:
        codecs = CodecsFolder(Path(args.codecs))

        def new(_: int) -> S2A:
            semantic, acoustic = codecs.config.semantic_codec, codecs.config.acoustic_codec
            sizes = {"semantic_codes": semantic.codes, "acoustic_codes": acoustic.codes}
            sizes["levels"] = acoustic.levels
            if codecs.config.has_kmeans_codecs:
                sizes |= {"levels": 1, "shape_levels": acoustic.levels - 1}
            network = build_s2a(S2AConfig.parse(sizes | args.network_conf, "network_conf"))
            _start(network, codecs)
            return network

        network = cls.build_network(args, new)
        training = EnvelopeS2ATraining if isinstance(network, EnvelopeS2A) else S2ATraining
        model = _wrap(training, args, network)
        model.preview = functools.partial(previews.s2a_samples, codecs)
        return model


class StudentTask(_TokenTask):
    data_names = ("semantic", "acoustic")

    @classmethod
    def build_model(cls, args: argparse.Namespace) -> StudentTraining:
        codecs = CodecsFolder(Path(args.codecs))
        if not codecs.config.has_kmeans_codecs:
            raise MaskGCTError("a student needs the kmeans and source_filter codecs")

        def new(_: int) -> Student:
            sizes = {"code_width": codecs.config.semantic_codec.code_width} | args.network_conf
            return Student(StudentConfig.parse(sizes, "network_conf"))

        quantizers = (codecs.part(f"{kind}_codec").quantizer for kind in ("semantic", "acoustic"))
        return _wrap(StudentTraining, args, cls.build_network(args, new), *quantizers)


class DurationTask(_TokenTask):
    data_names = ("phones", "durations")

    @classmethod
    def build_model(cls, args: argparse.Namespace) -> DurationTraining:
        def new(tokens: int) -> DurationModel:
            sizes = {"phones": tokens} | args.network_conf
            return DurationModel(DurationConfig.parse(sizes, "network_conf"))

        return _wrap(DurationTraining, args, cls.build_network(args, new))


class _CodecTask(_PartTask):
    steps_per_frame = 1

    @classmethod
    def add_task_arguments(cls, parser: argparse.ArgumentParser) -> None:
        super().add_task_arguments(parser)
        parser.add_argument("--crop_frames", type=int, default=50, help="Of each example")

    @classmethod
    def build_preprocess_fn(cls, args: argparse.Namespace, train: bool) -> Preprocess:
        return functools.partial(_crop, args.crop_frames * cls.steps_per_frame, train)


# The codecs' wrappers are imported on demand, for the sake of the other tasks' start-up.
class SemanticCodecTask(_CodecTask):
    data_names = ("features",)

    @classmethod
    def build_model(cls, args: argparse.Namespace) -> Any:
        from maskgct_plugin.espnet.training.codec_models import SemanticCodecTraining

        codecs = CodecsFolder(Path(args.codecs))
        network = build_codec(codecs.config, "semantic_codec")
        return _wrap(SemanticCodecTraining, args, network, codecs.part("standardizer"))


class AcousticCodecTask(_CodecTask):
    data_names = ("audio",)
    steps_per_frame = SAMPLES_PER_FRAME
    trainer = PartGANTrainer
    num_optimizers = 2

    @classmethod
    def get_parser(cls) -> argparse.ArgumentParser:
        parser = super().get_parser()
        parser.set_defaults(generator_first=True)
        return parser

    @classmethod
    def build_model(cls, args: argparse.Namespace) -> Any:
        from maskgct_plugin.espnet.training.codec_models import AcousticCodecTraining

        network = build_codec(CodecsFolder(Path(args.codecs)).config, "acoustic_codec")
        return _wrap(AcousticCodecTraining, args, network)

    @classmethod
    def build_optimizers(cls, args: argparse.Namespace, model: Any) -> list[torch.optim.Optimizer]:
        return [
            _optimizer(args.optim, args.optim_conf, model.network, model.probe),
            _optimizer(args.optim2, args.optim2_conf, model.discriminator),
        ]


TASKS = {
    "semantic_codec": SemanticCodecTask,
    "acoustic_codec": AcousticCodecTask,
    "t2s": T2STask,
    "s2a": S2ATask,
    "student": StudentTask,
    "duration": DurationTask,
}


def _start(network: MaskedModel, codecs: CodecsFolder) -> None:
    if codecs.config.has_kmeans_codecs and not isinstance(network, AutoregressiveT2S):
        start_from_codebooks(network, codecs)
    else:
        network.initialize()


def _optimizer(name: str, conf: dict[str, Any], *modules: torch.nn.Module) -> torch.optim.Optimizer:
    named = [pair for module in modules for pair in module.named_parameters()]
    return optim_classes[name](named if name == "muon" else [p for _, p in named], **conf)


def _wrap(training: Callable[..., Any], args: argparse.Namespace, *modules: object) -> Any:
    try:
        inspect.signature(training).bind(*modules, **args.model_conf)
    except TypeError as error:
        raise MaskGCTError(f"model_conf is not valid: {error}") from error
    return training(*modules, **args.model_conf)


def _collate(items: Collection[tuple[str, Streams]]) -> tuple[list[str], dict[str, torch.Tensor]]:
    """As ESPnet's own, whose module asks the network for NLTK's data whenever it is imported."""
    keys, examples = zip(*items, strict=True)
    batch = {}
    for name in examples[0]:
        rows = [torch.from_numpy(example[name]) for example in examples]
        batch[name] = pad_sequence(rows, batch_first=True)
        batch[f"{name}_lengths"] = torch.tensor([len(row) for row in rows])
    return list(keys), batch


def _crop(size: int, at_random: bool, _: str, streams: Streams) -> Streams:
    """`size` steps of the one stream. A shorter utterance is repeated."""
    ((name, array),) = streams.items()
    spare = max(len(array) - size, 0)
    start = np.random.randint(spare + 1) if at_random else spare // 2
    return {name: array.take(np.arange(start, start + size), axis=0, mode="wrap")}
