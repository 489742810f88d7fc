"""Options that several commands share, and what they open."""

import argparse
import dataclasses
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from maskgct_plugin.files import check_folder

if TYPE_CHECKING:
    from maskgct_eval.scoring import Evaluator
    from maskgct_eval.testset import TestSet

NAMED_LISTS = (
    "librispeech-pc, seedtts-en, seedtts-zh, seedtts-hard, hard-en, l2-arctic, esd-en, esd-zh"
)


def add_list(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    kinds = f"a SeedTTS list, a table, an ESPnet data directory, or one of {NAMED_LISTS}"
    add("list", type=Path, metavar="LIST", help=kinds)
    add("--corpus", type=Path, metavar="DIR", help="the audio of LibriSpeech-PC or a named list")
    add("--language", help="of the list (default: told by its script, else en)")


def add_systems(parser: argparse.ArgumentParser) -> None:
    kinds = (
        "YAML files, models (nano, a folder, a hub name), f5-tts, amphion-maskgct or amphion-valle"
    )
    parser.add_argument("systems", nargs="+", metavar="SYSTEM", help=kinds)


def add_seeds(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--seeds", nargs="+", type=int, metavar="N", help="(default: 0)")


def add_scorers(parser: argparse.ArgumentParser, protocol: bool = True) -> None:
    add = parser.add_argument_group("scoring").add_argument
    protocols = "seedtts-en, seedtts-zh, f5-tts, hubert or normalized (default: by the list's kind)"
    if protocol:
        add("--protocol", type=str.lower, help=protocols)
    add("--asr", metavar="MODEL", help="a hub name or folder (default: the protocol's)")
    speakers = (
        "wavlm (SIM-O, the default), campplus, resemblyzer, none, "
        "or weights: a file, a folder or an x-vector model's hub name"
    )
    add("--speaker", default="wavlm", metavar="MODEL", help=speakers)
    metrics = (
        "separated by commas: distillmos, utmos, fsd, accent, emotion, stoi, mcd, pitch, a speaker "
        "model, your own .py file, or none; NAME=SOURCE chooses weights (default: distillmos,utmos)"
    )
    add("--metrics", type=commas, action="extend", metavar="NAMES", help=metrics)
    add("--utmos", default="auto", metavar="FILE", help="its weights, none, or auto: from the hub")
    add("--device", default="auto", help="cpu, cuda or cuda:N (default: a GPU if there is one)")
    add("--batch-size", type=positive, default=8, metavar="N", help="(default: %(default)s)")
    add("--cache", type=Path, metavar="DIR", help="(default: maskgct/eval in the user's cache)")


def add_style(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("the table").add_argument
    columns = "such as sim,wer,distillmos,rtf (default: each metric's main figure, and RTF)"
    add("--columns", type=commas, metavar="NAMES", help=columns)
    add("--intervals", action="store_true", help="show each figure's 95%% interval")
    add("--titles", nargs="+", metavar="TEXT", help="a heading for each list")
    add("--caption", metavar="TEXT", help="(default: two sentences on the lists and the method)")
    add("--label", default="tab:results", help="(default: %(default)s)")


def style(args: argparse.Namespace) -> dict[str, Any]:
    return {key: vars(args)[key] for key in ("columns", "intervals", "titles", "caption", "label")}


def add_force(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--force", action="store_true", help="reuse no audio, transcript or score")


def check_out(args: argparse.Namespace, folders: Sequence[Path]) -> None:
    from maskgct_eval.report.files import check_inputs_are_kept

    check_folder(args.out)
    inputs = [vars(args).get("list"), *vars(args).get("lists", ()), *vars(args).get("systems", ())]
    check_inputs_are_kept([args.out, *folders], map(Path, filter(None, inputs)))


def positive(text: str) -> int:
    if int(text) < 1:
        raise ValueError(text)
    return int(text)


def commas(text: str) -> list[str]:
    return [word.strip() for word in text.split(",") if word.strip()]


def test_set(args: argparse.Namespace) -> "TestSet":
    from maskgct_eval.lists import open_list

    return open_list(args.list, args.corpus, args.language)


def evaluator(args: argparse.Namespace, items: "TestSet", **changes: Any) -> "Evaluator":
    from maskgct_eval.scorer_set import DEFAULT_METRICS, Options
    from maskgct_eval.scoring import Evaluator

    given: Any = {field.name: vars(args).get(field.name) for field in dataclasses.fields(Options)}
    if args.utmos != "auto":
        named = [*DEFAULT_METRICS, *items.metrics] if args.metrics is None else args.metrics
        own = [] if args.utmos == "none" else [f"utmos={args.utmos}"]
        given["metrics"] = [*(name for name in named if name != "utmos"), *own]
    return Evaluator(items, Options(**given | changes))
