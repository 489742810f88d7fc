"""The ESPnet tasks that train T2S and S2A on dumped tokens."""

import argparse
from pathlib import Path

import torch
from espnet2.tasks.abs_task import AbsTask, optim_classes
from espnet2.train.collate_fn import CommonCollateFn
from espnet2.utils.nested_dict_action import NestedDictAction
from espnet2.utils.types import str_or_none

from maskgct_plugin.espnet.initial import start_from_codebooks
from maskgct_plugin.espnet.models import S2ATraining, T2STraining
from maskgct_plugin.espnet.muon import Muon
from maskgct_plugin.models.config import S2AConfig, T2SConfig
from maskgct_plugin.models.s2a import S2A
from maskgct_plugin.models.t2s import T2S

optim_classes["muon"] = Muon


class _TokenTask(AbsTask):
    data_names: tuple[str, ...]

    @classmethod
    def add_task_arguments(cls, parser: argparse.ArgumentParser) -> None:
        group = parser.add_argument_group("MaskGCT")
        for name, meaning in (
            ("--network_conf", "The network's sizes, as a checkpoint stores them"),
            ("--model_conf", "How training examples are cropped and drawn"),
        ):
            group.add_argument(name, action=NestedDictAction, default={}, help=meaning)
        group.add_argument(
            "--codebooks",
            type=str_or_none,
            help="A folder of k-means codecs, from which the embeddings start",
        )

    @classmethod
    def build_collate_fn(cls, args: argparse.Namespace, train: bool) -> CommonCollateFn:
        return CommonCollateFn(int_pad_value=0)

    @classmethod
    def build_preprocess_fn(cls, args: argparse.Namespace, train: bool) -> None:
        return None

    @classmethod
    def required_data_names(cls, train: bool = True, inference: bool = False) -> tuple[str, ...]:
        return cls.data_names

    @classmethod
    def optional_data_names(cls, train: bool = True, inference: bool = False) -> tuple[str, ...]:
        return ()

    @classmethod
    def build_optimizers(
        cls, args: argparse.Namespace, model: torch.nn.Module
    ) -> list[torch.optim.Optimizer]:
        if args.optim == "muon":
            return [Muon(model.named_parameters(), **args.optim_conf)]
        return super().build_optimizers(args, model)


class T2STask(_TokenTask):
    data_names = ("phones", "phone_frames", "semantic")

    @classmethod
    def add_task_arguments(cls, parser: argparse.ArgumentParser) -> None:
        super().add_task_arguments(parser)
        parser.add_argument("--token_list", type=str_or_none, help="One token a line")

    @classmethod
    def build_model(cls, args: argparse.Namespace) -> T2STraining:
        # As in ESPnet's own tasks, the saved config holds the list itself and not its path.
        if isinstance(args.token_list, str):
            args.token_list = Path(args.token_list).read_text(encoding="utf-8").splitlines()
        args.network_conf["phones"] = len(args.token_list)
        network = T2S(T2SConfig.parse(args.network_conf, "network_conf"))
        if args.codebooks:
            start_from_codebooks(network, Path(args.codebooks))
        return T2STraining(network, **args.model_conf)


class S2ATask(_TokenTask):
    data_names = ("semantic", "acoustic")

    @classmethod
    def build_model(cls, args: argparse.Namespace) -> S2ATraining:
        network = S2A(S2AConfig.parse(args.network_conf, "network_conf"))
        if args.codebooks:
            start_from_codebooks(network, Path(args.codebooks))
        return S2ATraining(network, **args.model_conf)
