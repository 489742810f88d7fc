"""Models that `espnet2.bin.pack` has packed, and the configs in them."""

import contextlib
import os
import zipfile
from pathlib import Path

import yaml

from maskgct_plugin.files import user_cache
from maskgct_plugin.fingerprint import fingerprint
from maskgct_plugin.locks import lock_state


def is_our_config(content: bytes) -> bool:
    with contextlib.suppress(yaml.YAMLError, AttributeError):
        return bool(yaml.safe_load(content).get("tts") == "maskgct")
    return False


def is_our_pack(tag: object) -> bool:
    if not (isinstance(tag, str | os.PathLike) and zipfile.is_zipfile(tag)):
        return False
    with zipfile.ZipFile(tag) as pack:
        return any(
            is_our_config(pack.read(n)) for n in pack.namelist() if n.endswith("config.yaml")
        )


def unpacked(pack: Path) -> dict[str, str]:
    """Its `train_config` and `model_file`, in the user's cache.

    They are kept by the pack's content. ESPnet's model zoo keeps them by its path, and so would
    give the old weights after more training.
    """
    from espnet2.main_funcs.pack_funcs import unpack

    folder = user_cache() / "packs" / fingerprint(pack)
    with lock_state(folder) as state:
        files = unpack(pack, folder, use_cache=(state / "whole").exists())
        (state / "whole").touch()
    return files
