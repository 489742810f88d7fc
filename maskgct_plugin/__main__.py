"""The `maskgct` command as a process, which is also `python -m maskgct_plugin`."""

import atexit
import gc
import os
import sys

from maskgct_plugin.cli.main import main
from maskgct_plugin.runtime.memory import use_huge_pages


def run() -> None:
    # torch and transformers make millions of lasting objects. Sweeping them while they are
    # imported, and freeing them at exit, would take over a second.
    gc.set_threshold(100_000)
    use_huge_pages()
    statuses: list[int] = []
    atexit.register(lambda: statuses and os._exit(*statuses))  # after the libraries' own handlers
    status = main()
    sys.stdout.flush()
    statuses.append(status)
    sys.exit(status)


if __name__ == "__main__":
    run()
