"""Parse a command line, and turn every fault of the input into one line."""

import argparse
import errno
import importlib
import io
import logging
import os
import signal
import sys
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import NoReturn

from maskgct_plugin.choices import VERSION
from maskgct_plugin.errors import (
    OUT_OF_MEMORY,
    FaultsError,
    MaskGCTError,
    MaskGCTWarning,
    SomeFailedError,
    omissions,
)

_COMMANDS = "synthesize batch dub edit convert serve voice phonemize download export bench"


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog.split()[0]}: error: {message} (see {self.prog} --help)\n")


def main(argv: Sequence[str] | None = None) -> int:
    return dispatch("maskgct", "MaskGCT zero-shot text-to-speech.", __package__, _COMMANDS, argv)


def dispatch(program: str, about: str, package: str, names: str, argv: Sequence[str] | None) -> int:
    """Each name is a module of `package`, with `add_arguments(parser)` and `run(args)`."""
    modules = {name: importlib.import_module(f"{package}.{name}") for name in names.split()}
    parser = _Parser(prog=program, description=about)
    parser.add_argument("--version", action="version", version=f"{program} {VERSION}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, module in modules.items():
        module.add_arguments(
            commands.add_parser(name, help=module.__doc__, description=module.__doc__)
        )
    args = parser.parse_args(argv)
    args.argv = list(sys.argv[1:] if argv is None else argv)
    if isinstance(sys.stdout, io.TextIOWrapper):  # phones fit no other encoding
        sys.stdout.reconfigure(encoding="utf-8", errors="surrogateescape")

    handler = logging.StreamHandler()
    logs = [logging.getLogger(name) for name in ("maskgct_plugin", program.replace("-", "_"))]
    for log in logs:
        log.setLevel(logging.INFO)
        log.addHandler(handler)
    try:
        with _showing_warnings(program) as shown, _stopping_on_sigterm():
            modules[args.command].run(args)
        if lacks := omissions(shown):
            more = f", and {len(lacks) - 1} more named above" * (len(lacks) > 1)
            raise SomeFailedError(f"the result is incomplete: {lacks[0]}{more}")
    except MaskGCTError as error:
        for fault in error.faults if isinstance(error, FaultsError) else [error]:
            _report(program, "error", fault)
        return error.exit_status
    except RuntimeError as error:
        if type(error).__name__ != "OutOfMemoryError":  # torch's, which is not imported here
            raise
        _report(program, "error", OUT_OF_MEMORY)
        return 1
    except BrokenPipeError:  # whatever read the output, such as `head`, has had enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except OSError as error:
        if error.errno not in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EROFS, errno.EACCES):
            raise
        _report(program, "error", error)
        return 1
    except KeyboardInterrupt as interrupt:
        is_terminated = isinstance(interrupt, _Terminated)
        _report(program, "error", "terminated" if is_terminated else "interrupted")
        return 128 + (signal.SIGTERM if is_terminated else signal.SIGINT)
    finally:
        for log in logs:
            log.removeHandler(handler)
    return 0


class _Terminated(KeyboardInterrupt):
    pass


@contextmanager
def _stopping_on_sigterm() -> Iterator[None]:
    """As on Ctrl-C, so that a half-written file is removed."""

    def stop(*_: object) -> NoReturn:
        raise _Terminated

    before = signal.signal(signal.SIGTERM, stop)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, before)


@contextmanager
def _showing_warnings(program: str) -> Iterator[Iterable[Warning | str]]:
    """Each once, as a line. Yields those that have been shown."""
    shown: dict[str, Warning | str] = {}

    def show(message: Warning | str, *_: object, **__: object) -> None:
        if str(message) not in shown:
            shown[str(message)] = message
            _report(program, "warning", message)

    with warnings.catch_warnings():
        warnings.simplefilter("always", MaskGCTWarning)
        warnings.showwarning = show
        yield shown.values()


def _report(program: str, kind: str, message: object) -> None:
    print(f"{program}: {kind}:", *str(message).splitlines(), file=sys.stderr)
