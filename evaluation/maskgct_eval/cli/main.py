"""The entry point."""

import sys
from collections.abc import Sequence

from maskgct_plugin.cli.main import dispatch
from maskgct_plugin.runtime.memory import skip_last_sweep

_COMMANDS = "benchmark install probe run score compare table list listen ablate check"
_ABOUT = "Score and compare zero-shot text-to-speech systems."


def main(argv: Sequence[str] | None = None) -> int:
    skip_last_sweep()
    try:
        return dispatch("maskgct-eval", _ABOUT, __package__, _COMMANDS, argv)
    except ModuleNotFoundError as error:
        print(f"maskgct-eval: error: {error}: pip install '.[eval]'", file=sys.stderr)
        return 1
