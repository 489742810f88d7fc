"""Corpora that a recipe downloads."""

import tarfile
import tempfile
from pathlib import Path

from maskgct_plugin.errors import MaskGCTError, first_line

DOWNLOADS = Path("downloads")  # as in ESPnet's db.sh, the one folder that a recipe fills itself


def unpack(archive: Path, member: Path, folder: Path) -> None:
    """The archive's folder `member` appears under `folder` whole, or not at all."""
    try:
        (folder / member).parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder) as scratch, tarfile.open(archive) as tar:
            tar.extractall(scratch, filter="data")
            (scratch / member).rename(folder / member)
    except (OSError, EOFError, tarfile.TarError) as error:
        raise MaskGCTError(f"cannot unpack {archive}: {first_line(error)}") from error
