"""ESPnet's trainers, with audio samples, a checkpoint that survives a kill, and an export."""

import argparse
import datetime
import json
import logging
import os
import pickle
import zipfile
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
import torch
from espnet2.torch_utils.device_funcs import to_device
from espnet2.train.gan_trainer import GANTrainer
from espnet2.train.trainer import Trainer

from maskgct_plugin.audio.units import SAMPLE_RATE
from maskgct_plugin.checkpoints.config import native_file
from maskgct_plugin.checkpoints.weights import save_weights
from maskgct_plugin.data.dump import Dump, read_stored, write_json
from maskgct_plugin.data.parts import TRAINED_FILE, read_yaml
from maskgct_plugin.errors import MaskGCTError
from maskgct_plugin.espnet.training.base import PartTraining, unbatch
from maskgct_plugin.espnet.training.sample_scores import SampleScorer

log = logging.getLogger(__name__)

_CHECKPOINT, _PREVIOUS = "checkpoint.pth", "checkpoint.previous.pth"
_STARTED_FILE = "trained_on.json"
# A checkpoint brings these back as they were, or holds the weights that they led to.
_OPTIMISERS = "optim", "optim2", "scheduler", "scheduler2"
_RESTORED_OPTIONS = [*_OPTIMISERS, *(f"{name}_conf" for name in _OPTIMISERS)]
_RESTORED_OPTIONS += "model_conf", "init_param", "freeze_param", "seed"


def forbid_unpickling_code() -> None:
    """ESPnet loads with `weights_only=False`. Its checkpoints need only these plain types."""
    os.environ["TORCH_FORCE_WEIGHTS_ONLY_LOAD"] = "1"
    numbers = [type(np.dtype(kind)) for kind in (np.float32, np.float64, np.int64)]
    scalar = np.float64(0).__reduce__()[0]
    torch.serialization.add_safe_globals([datetime.timedelta, np.dtype, scalar, *numbers])  # type: ignore[list-item]


class PartTrainer(Trainer):
    @classmethod
    def build_options(cls, args: argparse.Namespace) -> Any:
        options = super().build_options(args)
        options.part, options.inference_model = args.part, args.inference_model
        options.scorer = None
        if getattr(args, "valid_asr", None):
            if not args.num_att_plot:
                log.warning("with --num_att_plot 0 or --use_matplotlib false, no sample is scored")
            dump = Dump(Path(args.codecs).parent)
            options.scorer = SampleScorer(dump, args.valid_asr, args.valid_speaker)
        return options

    @classmethod
    def run(cls, model: PartTraining, trainer_options: Any, **others: Any) -> None:
        forbid_unpickling_code()
        folder, is_first = Path(trainer_options.output_dir), _is_first(others["distributed_option"])
        if is_first:
            (folder / TRAINED_FILE).unlink(missing_ok=True)
        torch.set_flush_denormal(True)  # a CPU multiplies them many times slower
        try:
            super().run(model=model, trainer_options=trainer_options, **others)
        finally:
            torch.set_flush_denormal(False)
        if is_first:
            _export(model, folder, trainer_options.part, trainer_options.inference_model)

    @staticmethod
    def resume(checkpoint: Path, **others: Any) -> None:
        if not _is_whole(checkpoint):
            log.warning("%s was cut short; going back one epoch", checkpoint)
            checkpoint = checkpoint.with_name(_PREVIOUS)
        if checkpoint.exists():
            Trainer.resume(checkpoint=checkpoint, **others)

    @classmethod
    def train_one_epoch(cls, model: Any, reporter: Any, **others: Any) -> bool:
        getattr(model, "module", model).epoch = reporter.get_epoch()  # DDP wraps it
        return super().train_one_epoch(model=model, reporter=reporter, **others)

    @classmethod
    def validate_one_epoch(cls, model: torch.nn.Module, options: Any, **others: Any) -> None:
        super().validate_one_epoch(model=model, options=options, **others)
        # ESPnet is about to write over its one checkpoint, in place.
        checkpoint = Path(options.output_dir) / _CHECKPOINT
        if _is_first(others["distributed_option"]) and _is_whole(checkpoint):
            checkpoint.replace(checkpoint.with_name(_PREVIOUS))
            checkpoint.touch()  # or ESPnet would not ask to resume

    @classmethod
    @torch.no_grad()
    def plot_attention(
        cls,
        model: PartTraining,
        summary_writer: Any,
        iterator: Iterable[tuple[list[str], dict[str, torch.Tensor]]],
        reporter: Any,
        options: Any,
        **_: Any,
    ) -> None:
        """ESPnet's hook after each validation, with `num_att_plot` development utterances."""
        model.eval()
        keys, examples, device = [], [], "cuda" if options.ngpu else "cpu"
        for its_keys, batch in iterator:
            keys += its_keys
            examples += unbatch(to_device(batch, device))
        epoch, figures, waves = reporter.get_epoch(), model.epoch_figures(), {}
        if summary_writer is not None or options.scorer:
            for key, wave in zip(keys, model.samples(examples), strict=False):
                waves[key] = wave.float().cpu() / wave.abs().max().clamp(min=1).item()
        if options.scorer:
            torch.cuda.empty_cache()  # the scorer is a process of its own
            figures |= options.scorer(waves, device)
        for name, value in figures.items():
            log.info("%s=%.3f", name, value)
        if summary_writer is not None:
            for name, value in figures.items():
                summary_writer.add_scalar(name, value, epoch)
            for key, wave in waves.items():
                summary_writer.add_audio(f"sample/{key}", wave, epoch, SAMPLE_RATE)
            summary_writer.flush()


class PartGANTrainer(PartTrainer, GANTrainer):
    @classmethod
    def build_options(cls, args: argparse.Namespace) -> Any:
        if not args.generator_first or args.skip_discriminator_prob or args.accum_grad > 1:
            raise MaskGCTError(
                "the acoustic codec takes no --generator_first false, --skip_discriminator_prob or "
                "--accum_grad: for less memory, lower its --batch_size"
            )
        return super().build_options(args)


def check_same_start(folder: Path, trained_on: dict[str, Any], options: dict[str, Any]) -> None:
    """Refuse to resume in `folder` on anything but what it began with."""
    if (folder / _CHECKPOINT).exists() and (folder / _STARTED_FILE).exists():
        before = read_stored(folder / _STARTED_FILE)
        changed = [name for name, now in trained_on.items() if before.get(name, now) != now]
        if (folder / "config.yaml").exists():  # which ESPnet is about to write over
            began = read_yaml(folder / "config.yaml") or {}
            now = json.loads(json.dumps({name: options.get(name) for name in _RESTORED_OPTIONS}))
            changed += [f"--{name}" for name in now if began.get(name, now[name]) != now[name]]
        if changed:
            what = changed[0] if changed[0][0] == "-" else changed[0].replace("_", " ")
            raise MaskGCTError(
                f"{folder} began with other {what}, so it cannot be resumed: "
                "choose another --tag, or remove that folder"
            )
    write_json(folder / _STARTED_FILE, trained_on)


def _is_first(ranks: Any) -> bool:
    """Whether this is the one process that writes files."""
    return not ranks.distributed or ranks.dist_rank == 0


def _is_whole(checkpoint: Path) -> bool:
    """ESPnet writes the checkpoint, then that epoch's weights, then the link to them."""
    latest = checkpoint.with_name("latest.pth")
    if not zipfile.is_zipfile(checkpoint):
        return False
    return latest.resolve().name == f"{_epoch_of(checkpoint)}epoch.pth"


def _epoch_of(checkpoint: Path) -> int:
    try:
        return torch.load(checkpoint, "cpu", mmap=True, weights_only=True)["reporter"]["epoch"]
    except pickle.UnpicklingError as error:
        raise MaskGCTError(f"{checkpoint} holds more than weights and figures") from error


def _export(model: PartTraining, folder: Path, part: str, inference_model: str) -> None:
    if not (path := folder / inference_model).is_file():
        names = ", ".join(sorted(file.name for file in folder.glob("[!c]*.pth")))
        raise MaskGCTError(f"{path} does not exist; choose --inference_model from {names}")
    model.load_state_dict(torch.load(path, "cpu", weights_only=True))
    network = model.finished()
    save_weights(network, folder / native_file(part))
    config = network.config.model_dump(mode="json") if hasattr(network, "config") else None
    write_json(folder / TRAINED_FILE, {"config": config, **read_stored(folder / _STARTED_FILE)})
