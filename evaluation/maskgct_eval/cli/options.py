"""Options that several commands share, and what they open."""

import argparse
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from maskgct_plugin.cli import options as synthesis_options
from maskgct_plugin.files import check_apart, user_cache

if TYPE_CHECKING:
    from maskgct_eval.scoring import Evaluator
    from maskgct_eval.testset import TestSet


_WRITTEN = "items.csv", "real_items.csv", "results.json", "RESULTS.md", "results.tex", "report.html"


def add_list(parser: argparse.ArgumentParser) -> None:
    synthesis_options.add_list(parser)
    add = parser.add_argument
    add("--language", help="of the list (default: told by its script, else en)")


def add_scorers(parser: argparse.ArgumentParser, protocol: bool = True) -> None:
    add = parser.add_argument_group("scoring").add_argument
    protocols = "seedtts-en, seedtts-zh, f5-tts, hubert or normalized (default: by the list's kind)"
    if protocol:
        add("--protocol", type=str.lower, help=protocols)
    add("--asr", metavar="MODEL", help="a hub name or folder (default: the protocol's)")
    speakers = "wavlm (SIM-O, the default), a copy of its file, resemblyzer, or none"
    add("--speaker", default="wavlm", metavar="MODEL", help=speakers)
    add("--utmos", default="auto", metavar="FILE", help="its weights, none, or auto: from the hub")
    add("--device", default="auto", help="cpu, cuda or cuda:N (default: a GPU if there is one)")
    add("--batch-size", type=positive, default=8, metavar="N", help="(default: %(default)s)")
    add("--cache", type=Path, metavar="DIR", help="(default: maskgct/eval in the user's cache)")


def add_force(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--force", action="store_true", help="reuse no audio, transcript or score")


def check_inputs_are_kept(args: argparse.Namespace, folders: Sequence[Path]) -> None:
    """Refuse folders in which a table or a report would replace the list or another input."""
    outputs = (folder / name for folder in folders for name in _WRITTEN)
    check_apart(
        outputs, [(f"the {name}", vars(args).get(name)) for name in ("list", "systems", "pairs")]
    )


def positive(text: str) -> int:
    if int(text) < 1:
        raise ValueError(text)
    return int(text)


def test_set(args: argparse.Namespace) -> "TestSet":
    from maskgct_eval.testset import TestSet

    return TestSet.read(args.list, args.corpus, args.language)


def evaluator(args: argparse.Namespace, items: "TestSet") -> "Evaluator":
    from maskgct_eval.protocols import choose_protocol

    protocol = choose_protocol(args.protocol, items.kind, items.language)

    from maskgct_eval.scorer_set import ScorerSet
    from maskgct_eval.scoring import Evaluator

    scorers = ScorerSet(
        args.asr or protocol.asr,
        items.language,
        args.cache or user_cache() / "eval",
        args.speaker,
        args.utmos,
        args.device,
        args.batch_size,
        args.force,
    )
    return Evaluator(items, protocol, scorers)
