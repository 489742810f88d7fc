"""Other people's models, through `transformers`, which takes seconds to import."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch
from safetensors import SafetensorError

from maskgct_plugin.checkpoints.hub import commit_of, hub_folder
from maskgct_plugin.errors import MaskGCTError, first_line

_WEIGHT_FILES = "model.safetensors", "model.safetensors.index.json", "pytorch_model.bin"


@contextmanager
def quietly() -> Iterator[None]:
    """With no reports or bars, and no numbers drawn from the caller's random stream."""
    from transformers.utils import logging

    verbosity, bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        with torch.random.fork_rng(devices=[]):
            yield
    finally:
        logging.set_verbosity(verbosity)
        if bars:
            logging.enable_progress_bar()


def check_whole(report: dict[str, Any], what: str) -> None:
    """`transformers` fills a missing weight at random. One is used in pretraining alone."""
    if missing := sorted(key for key in report["missing_keys"] if "masked_spec_embed" not in key):
        raise MaskGCTError(f"{what} lacks {missing[0]}")


def load_model(
    kind: Any, name: str, device: torch.device, revision: str | None = None, inputs: Any = None
) -> tuple[Any, Any]:
    """A model of the class `kind`, in fp32, and its processor, or what the class `inputs` loads."""
    from transformers import AutoProcessor

    # The weights come first: `transformers` would fetch them unchecked and, here, unseen.
    folder = hub_folder(name, _WEIGHT_FILES, first_of=True, revision=revision)
    options: Any = {"revision": commit_of(folder), "trust_remote_code": False}
    try:
        with quietly():
            processor = (inputs or AutoProcessor).from_pretrained(name, **options)
            model, report = kind.from_pretrained(
                name, dtype=torch.float32, output_loading_info=True, **options
            )
    except (OSError, RuntimeError, ValueError, SafetensorError) as error:
        raise MaskGCTError(f"cannot load the model {name}: {first_line(error)}") from error
    check_whole(report, f"the model {name}")
    return model.eval().to(device), processor
