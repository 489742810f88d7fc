"""Commands in ESPnet's manner, each run as `python -m`."""

import logging
import sys
from collections.abc import Callable

from maskgct_plugin.errors import MaskGCTError
from maskgct_plugin.runtime.memory import skip_last_sweep


def run(main: Callable[[], None]) -> None:
    """Run a command with its progress logged, and a user's fault as one line."""
    skip_last_sweep()
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(message)s")
    for library in ("httpx", "httpx2"):
        logging.getLogger(library).setLevel(logging.WARNING)
    try:
        main()
    except (MaskGCTError, FileNotFoundError) as error:
        sys.exit(f"error: {error}")
