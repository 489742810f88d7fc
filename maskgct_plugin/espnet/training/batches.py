"""A config's batch, divided so that it fits the GPUs at hand."""

import argparse
import logging
import math
import os

import torch

from maskgct_plugin.errors import MaskGCTError

log = logging.getLogger(__name__)


def batch_for_memory(batch_per_gpu: dict[float, int], gigabytes: float) -> int:
    """On the line through the config's two sizes, since memory is a fixed part plus the batch's."""
    try:
        (low, least), (high, most) = sorted((float(k), int(v)) for k, v in batch_per_gpu.items())
    except (ValueError, TypeError) as error:
        raise MaskGCTError("batch_per_gpu must have two sizes, as {24: 3000, 80: 9000}") from error
    if (batch := int(least + (gigabytes - low) * (most - least) / (high - low))) < 1:
        raise MaskGCTError(f"this network does not train in {gigabytes:g} GB of a GPU's memory")
    return batch


def fit_to_gpus(args: argparse.Namespace, can_accumulate: bool) -> None:
    """Change `args` so that each update has the config's batch, in as many passes as that takes."""
    if not (args.ngpu and args.batch_per_gpu):
        return
    cards = (torch.cuda.get_device_properties(index) for index in range(args.ngpu))
    gigabytes = args.gpu_memory or round(min(card.total_memory for card in cards) / 2**30)
    nodes = args.dist_world_size or int(os.environ.get("SLURM_STEP_NUM_NODES", 1))
    size = "batch_bins" if args.batch_type in ("length", "numel") else "batch_size"
    wanted, most = getattr(args, size), batch_for_memory(args.batch_per_gpu, gigabytes)
    if (passes := math.ceil(wanted / (most * args.ngpu * nodes))) == 1:
        return
    setattr(args, size, wanted // passes)
    gpus = f"{args.ngpu * nodes} x {gigabytes:g} GB"
    if can_accumulate:
        args.accum_grad *= passes
        args.num_iters_per_epoch = args.num_iters_per_epoch and args.num_iters_per_epoch * passes
        log.info("on %s, each %s of %d takes %d passes", gpus, size, wanted, passes)
    else:
        log.warning("on %s, the %s is %d in place of %d", gpus, size, wanted // passes, wanted)
