"""What the package raises and warns when the cause lies with the input, not with the code."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager

OUT_OF_MEMORY = (
    "the GPU is out of memory: try --precision bf16 or fp8, a saved --voice in place of --prompt, "
    "or --device cpu"
)


class MaskGCTError(Exception):
    """A fault that the user can mend. The message is one line and names the cause."""

    exit_status = 1


class SomeFailedError(MaskGCTError):
    """Some items of a list failed. The others were written."""

    exit_status = 3


class MaskGCTWarning(UserWarning):
    """The job went ahead, but its result may not be what was wanted."""


def warn(message: str) -> None:
    warnings.warn(message, MaskGCTWarning, stacklevel=3)


@contextmanager
def collected_warnings() -> Iterator[list[str]]:
    """Ours go into the list, each once, when the block ends. Not for two threads at a time."""
    messages: list[str] = []
    try:
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always", MaskGCTWarning)
            yield messages
    finally:
        messages += dict.fromkeys(str(w.message) for w in caught if w.category is MaskGCTWarning)


def first_line(error: BaseException) -> str:
    """The gist of a library's exception, to quote in one of ours."""
    lines = str(error).strip().splitlines()
    return lines[0] if lines else type(error).__name__


def quoted(text: str, limit: int = 60) -> str:
    """A user's text, short and on one line."""
    return repr(text if len(text) <= limit else text[:limit] + "…")
