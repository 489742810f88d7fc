"""The `maskgct` command as a process, which is also `python -m maskgct_plugin`."""

import gc
import sys

from maskgct_plugin.cli.main import main


def run() -> None:
    # torch and transformers make millions of lasting objects. Sweeping them while they are
    # imported, and again at exit, would take over a second.
    gc.set_threshold(100_000)
    status = main()
    gc.freeze()
    sys.exit(status)


if __name__ == "__main__":
    run()
