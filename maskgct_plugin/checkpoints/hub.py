"""Files from the Hugging Face Hub, checked against its own checksums."""

import hashlib
import logging
import re
from collections.abc import Sequence
from pathlib import Path

import huggingface_hub

from maskgct_plugin.errors import MaskGCTError, first_line
from maskgct_plugin.files import user_cache, write_text
from maskgct_plugin.fingerprint import file_sha256, fingerprint, visible_files

log = logging.getLogger(__name__)

_ANNOUNCED_BYTES = 10e6


def hub_folder(
    name: str,
    files: Sequence[str],
    notice: str = "",
    first_of: bool = False,
    revision: str | None = None,
) -> Path:
    """The folder that holds `files` of a hub repository. `name` may itself be a folder.

    If the cache has them all (or with `first_of`, one), the network is not touched. Otherwise
    `notice` is logged, and those that the repository has (or the first of them) are fetched.
    """
    if Path(name).is_dir():
        return Path(name)
    try:
        for choice in ([file] for file in files) if first_of else [files]:
            if folder := cached_folder(name, choice, revision):
                return folder
        return _download(name, files, notice, first_of, revision)
    except MaskGCTError:
        raise
    except Exception as error:  # the client's own errors, and those of its HTTP and Xet libraries
        raise MaskGCTError(f"cannot download {name} ({first_line(error)})") from error


def cached_folder(name: str, files: Sequence[str], revision: str | None = None) -> Path | None:
    try:
        paths = [huggingface_hub.try_to_load_from_cache(name, f, revision=revision) for f in files]
    except ValueError as error:
        raise MaskGCTError(f"{name} is neither a folder nor a name on the hub") from error
    is_whole = all(isinstance(path, str) for path in paths)
    if not is_whole or any(_unchecked(name, file).exists() for file in files):
        return None
    return Path(str(paths[0])).parents[files[0].count("/")]


def commit_of(folder: Path) -> str | None:
    """Of a folder in the hub's cache. ModelScope's has the same layout, but names branches."""
    is_commit = folder.parent.name == "snapshots" and re.fullmatch("[0-9a-f]{40}", folder.name)
    return folder.name if is_commit else None


def _download(
    name: str, files: Sequence[str], notice: str, first_of: bool, revision: str | None
) -> Path:
    api = huggingface_hub.HfApi()
    tree = api.list_repo_tree(name, recursive=True, revision=revision)
    sizes = {entry.path: entry.size for entry in tree if hasattr(entry, "size")}
    wanted = [file for file in files if file in sizes][: 1 if first_of else None]
    if (size := sum(sizes[file] for file in wanted)) > _ANNOUNCED_BYTES or notice:
        log.info(notice or f"Downloading {name} from the Hugging Face Hub: {size / 1e6:,.0f} MB")
    for file in wanted:
        write_text(_unchecked(name, file), f"{name} {file}\n")
    folder = Path(huggingface_hub.snapshot_download(name, revision=revision, allow_patterns=wanted))
    if not wanted:
        return folder
    report = api.verify_repo_checksums(name, revision=commit_of(folder))
    damaged = [mismatch["path"] for mismatch in report.mismatches if mismatch["path"] in wanted]
    for file in damaged:
        (folder / file).resolve().unlink(missing_ok=True)
        (folder / file).unlink(missing_ok=True)
    for file in wanted:
        _unchecked(name, file).unlink(missing_ok=True)
    if damaged:
        raise MaskGCTError(
            f"{damaged[0]} of {name} arrived damaged and was removed; run the command again"
        )
    return folder


def _unchecked(name: str, file: str) -> Path:
    """It exists from before a download until after its check, which a stopped run never reaches."""
    return user_cache() / "unchecked" / fingerprint(name, file)


def revision_of(folder: Path) -> str:
    """For a report: its commit, or else a digest of its files."""
    if commit := commit_of(folder):
        return commit
    digests = [file_sha256(path) for path in visible_files(folder) if path.suffix != ".md"]
    return "sha256:" + hashlib.sha256("".join(digests).encode()).hexdigest()
