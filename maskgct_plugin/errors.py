"""What the package raises and warns when the cause lies with the input, not with the code."""

import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

OUT_OF_MEMORY = (
    "the GPU is out of memory: try --precision bf16 or fp8, a saved --voice in place of --prompt, "
    "or --device cpu"
)


class MaskGCTError(Exception):
    """A fault that the user can mend. The message is one line and names the cause."""

    exit_status = 1


class SomeFailedError(MaskGCTError):
    """Part of the job failed, and is named. The rest was written."""

    exit_status = 3


class UnsayableError(MaskGCTError):
    """The fault lies in some words of a text, and the rest of it may be read."""


class NoWordsError(UnsayableError):
    """The text holds nothing to say."""


class FaultsError(MaskGCTError):
    """Every fault of an input at once, so that one round of mending is enough.

    Attributes:
        faults: Each names its place, such as "line 12", and its cause.
    """

    def __init__(self, faults: Iterable[str]) -> None:
        self.faults = tuple(faults)
        super().__init__("\n".join(self.faults))


class MaskGCTWarning(UserWarning):
    """The job went ahead, but its result may not be what was wanted."""


class IncompleteWarning(MaskGCTWarning):
    """The result lacks something that was asked for. A command then exits with status 3."""


_collector: ContextVar[list[MaskGCTWarning] | None] = ContextVar("collector", default=None)


def warn(message: str, kind: type[MaskGCTWarning] = MaskGCTWarning) -> None:
    if (collected := _collector.get()) is None:
        warnings.warn(message, kind, stacklevel=3)
    elif message not in map(str, collected):
        collected.append(kind(message))


@contextmanager
def collected_warnings() -> Iterator[list[MaskGCTWarning]]:
    """This thread's warnings go into the list, each once, and are not shown."""
    collected: list[MaskGCTWarning] = []
    token = _collector.set(collected)
    try:
        yield collected
    finally:
        _collector.reset(token)


def omissions(collected: Iterable[object]) -> tuple[str, ...]:
    return tuple(str(warning) for warning in collected if isinstance(warning, IncompleteWarning))


def first_line(error: BaseException) -> str:
    """The gist of a library's exception, to quote in one of ours."""
    lines = str(error).strip().splitlines()
    return lines[0] if lines else type(error).__name__


def quoted(text: str, limit: int = 60) -> str:
    """A user's text, short and on one line."""
    return repr(text if len(text) <= limit else text[:limit] + "…")
