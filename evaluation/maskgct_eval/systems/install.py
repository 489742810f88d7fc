"""Build a peer's environment with uv, fetch its code, and try both."""

import contextlib
import logging
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from maskgct_eval.systems.installation import PEERS, Installation
from maskgct_eval.systems.kinds import Amphion, Peer, System
from maskgct_eval.systems.plan import Systems
from maskgct_eval.systems.process import Process
from maskgct_plugin.errors import MaskGCTError, quoted
from maskgct_plugin.files import write_text
from maskgct_plugin.fingerprint import fingerprint
from maskgct_plugin.jobs import WHOLE
from maskgct_plugin.locks import lock_folder

log = logging.getLogger(__name__)

_PYTHON = ">=3.11,<3.13"  # transformers 4.41's tokenizers has no wheel for a later one


def install(name: str, checkout: str | Path | None = None, force: bool = False) -> Path:
    """Install a peer, so that `run` needs only its name. Returns the folder that holds it.

    Args:
        name: f5-tts, amphion-maskgct or amphion-valle.
        checkout: A copy of Amphion to use where it lies, in place of fetching the pinned commit.
        force: Build the environment again, though it is current.
    """
    if (kind := name.lower()) not in PEERS:
        raise MaskGCTError(f"unknown peer {quoted(name)}; choose from {', '.join(PEERS)}")
    if checkout and not PEERS[kind].repository:
        raise MaskGCTError(f"{kind} is a package, and needs no checkout")
    if checkout and not Path(checkout).is_dir():
        raise MaskGCTError(f"the checkout {checkout} is not a folder")
    own = Installation(kind)
    with lock_folder(own.folder):
        before = own.checkout.resolve() if own.checkout.exists() else None
        if checkout:
            _link(own.checkout, Path(checkout).resolve())
        elif PEERS[kind].repository:
            _fetch(kind, own)
        try:
            _build(own, force)
            _try(Systems.parse({"systems": {kind: kind}}, kind).systems[kind], own)
        except MaskGCTError:
            if before:  # a checkout that does not work replaces none that did
                _link(own.checkout, before)
            raise
    return own.folder


def install_for(system: System) -> None:
    """Whatever a system lacks of what `install` provides."""
    if isinstance(system, Peer):
        own = Installation(system.kind)
        with lock_folder(own.folder):
            if isinstance(system, Amphion) and system.checkout == str(own.checkout):
                _fetch(system.kind, own)
            if system.is_managed and not own.has_environment:
                _build(own, force=False)
                _try(system, own)


def _build(own: Installation, force: bool) -> None:
    if own.has_environment and not force:
        return
    from uv import find_uv_bin

    log.info("Installing %s into %s: up to 8 GB", own.folder.name, own.folder)
    own.marker.unlink(missing_ok=True)
    uv, python = find_uv_bin(), sys.executable if sys.version_info < (3, 13) else _PYTHON
    _run(
        uv, "venv", "--quiet", "--clear", "--no-project", "--python", python, own.python.parents[1]
    )
    _run(
        uv, "pip", "sync", "--quiet", "--allow-empty-requirements", "--python", own.python, own.pins
    )
    write_text(own.marker, fingerprint(own.pins))


def _fetch(kind: str, own: Installation) -> None:
    """A checkout that the user once named stays the one in use."""
    pinned, fetched = PEERS[kind], own.folder / f"code-{PEERS[kind].commit[:7]}"
    if own.checkout.is_symlink() and own.checkout.resolve().parent != own.folder.resolve():
        if not own.checkout.exists():
            raise MaskGCTError(
                f"the checkout {own.checkout.resolve()} is gone: name it again with --checkout, "
                f"or delete the link {own.checkout}"
            )
        return
    if not fetched.exists():
        log.info("Fetching %s at %s", pinned.repository, pinned.commit[:7])
        with tempfile.TemporaryDirectory(dir=own.folder) as scratch:
            git = "git", "-C", (code := Path(scratch, "code"))
            _run("git", "init", "--quiet", code)
            try:
                _run(
                    *git, "fetch", "--quiet", "--depth", "1", str(pinned.repository), pinned.commit
                )
            except MaskGCTError as error:
                raise MaskGCTError(
                    f"{error}; give --checkout, a copy at {pinned.commit[:7]}"
                ) from error
            _run(*git, "checkout", "--quiet", "FETCH_HEAD")
            code.rename(fetched)
    _link(own.checkout, fetched)


def _link(link: Path, target: Path) -> None:
    link.unlink(missing_ok=True)
    link.symlink_to(target, target_is_directory=True)


def _try(system: System, own: Installation) -> None:
    """Its code is imported and reads a sentence. Its weights come with its first run."""
    with contextlib.closing(Process(system, own.folder, WHOLE)) as process:
        try:
            process.start(is_trial=True)
        except MaskGCTError as error:
            raise MaskGCTError(f"{system.kind}, in {own.folder}: {error}") from error


def _run(*command: str | Path) -> None:
    program = Path(command[0]).name
    if not shutil.which(command[0]):
        raise MaskGCTError(f"there is no program {program}")
    done = subprocess.run(command, capture_output=True, text=True, stdin=subprocess.DEVNULL)
    if done.returncode:
        raise MaskGCTError(f"{program} failed: {' '.join(done.stderr.split())[:400]}")
