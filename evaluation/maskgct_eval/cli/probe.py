"""Say of each system whether it can start. Nothing is loaded or written."""

import argparse

from maskgct_eval.cli import options
from maskgct_plugin.errors import MaskGCTError, SomeFailedError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_systems(parser)


def run(args: argparse.Namespace) -> None:
    from maskgct_eval.systems.plan import Systems

    unready = []
    for name, system in Systems.gather(args.systems).systems.items():
        try:
            system.check()
            print(f"{name}: found")
        except MaskGCTError as error:
            unready.append(name)
            print(f"{name}: cannot run:", *str(error).splitlines())
    if unready:
        raise SomeFailedError(f"{', '.join(unready)} cannot run")
