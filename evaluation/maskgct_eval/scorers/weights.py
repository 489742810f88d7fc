"""Where scorers' weights come from, and loaders that run no code of a checkpoint's choosing."""

import contextlib
import importlib.metadata
import importlib.util
import pickle
import re
from pathlib import Path
from typing import TYPE_CHECKING, Any

from maskgct_eval.results import Model
from maskgct_eval.scorers.base import hushed
from maskgct_plugin.checkpoints.hub import hub_folder, revision_of
from maskgct_plugin.errors import MaskGCTError, first_line
from maskgct_plugin.fingerprint import file_sha256

if TYPE_CHECKING:
    import torch

HUB_COPIES = "k2-fsa/TTS_eval_models"


def require(package: str, user: str, extra: str) -> None:
    if not importlib.util.find_spec(package):
        raise MaskGCTError(f"{user} needs {package}: pip install '.[{extra}]'")


def packaged(package: str, source: str | None) -> Model:
    """Of a metric that is wholly in a package, and so has no weights to choose."""
    if source:
        raise MaskGCTError(f"it takes no model, and was given {source}")
    try:
        return Model(name=package, revision=importlib.metadata.version(package))
    except importlib.metadata.PackageNotFoundError:
        raise MaskGCTError(f"it needs {package}: pip install '.[eval]'") from None


def file_model(path: Path, name: str | None = None) -> Model:
    return Model(name=name or path.name, revision=f"sha256:{file_sha256(path)}")


def file_or_hub_copy(file: str | None, copy: str) -> tuple[Path, Model]:
    if file:
        return Path(file), file_model(Path(file))
    path = hub_folder(HUB_COPIES, [copy]) / copy
    if not path.exists():
        raise MaskGCTError(f"{HUB_COPIES} has no {copy}")
    return path, file_model(path, f"{HUB_COPIES}/{copy}")


def transformers_model(name: str) -> Model:
    return Model(name=name, revision=revision_of(hub_folder(name, ["config.json"])))


def modelscope_folder(name: str, weights: str) -> Path:
    """`name` may itself be a folder. If the cache has the file `weights`, no network is used."""
    if Path(name).is_dir():
        return Path(name)
    from modelscope import snapshot_download

    with contextlib.suppress(Exception):  # it is not in the cache
        if (
            (folder := Path(snapshot_download(name, revision="master", local_files_only=True)))
            / weights
        ).exists():
            return folder
    try:
        with hushed():
            return Path(snapshot_download(name, revision="master"))
    except Exception as error:  # of ModelScope's client, and of its HTTP library
        raise MaskGCTError(
            f"cannot download {name} from ModelScope ({first_line(error)})"
        ) from error


def load_funasr(folder: Path, device: "torch.device") -> tuple[Any, list[str]]:
    """The model, and the tensors that its checkpoint lacks, which FunASR leaves random."""
    with hushed() as printed:
        from funasr import AutoModel

        quiet = {"disable_update": True, "disable_pbar": True}
        model = AutoModel(model=str(folder), device=str(device), trust_remote_code=False, **quiet)
    return model, re.findall(r"miss key in ckpt: ([^,]+)", printed.getvalue())


def read_tensors(path: Path, key: str | None = None) -> dict[str, "torch.Tensor"]:
    import torch

    try:
        content = torch.load(path, map_location="cpu", weights_only=True)
        return dict(content[key] if key else content)
    except (
        RuntimeError,
        EOFError,
        LookupError,
        TypeError,
        ValueError,
        pickle.PickleError,
    ) as error:
        raise MaskGCTError(f"{path} is damaged, or holds more than weights") from error
