"""The commands that the recipes call, each as `python -m`."""

import logging
import sys
from collections.abc import Callable

from maskgct_plugin.errors import MaskGCTError


def run(main: Callable[[], None]) -> None:
    """Run a command with its progress logged, and a user's fault as one line."""
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(message)s")
    try:
        main()
    except MaskGCTError as error:
        sys.exit(f"error: {error}")
