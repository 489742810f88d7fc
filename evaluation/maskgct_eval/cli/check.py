"""Say whether a model's WER and similarity are in the range of the published weights."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING

from maskgct_eval.cli import options
from maskgct_plugin.choices import DEFAULT_PRESET, PRECISIONS, PRESETS
from maskgct_plugin.cli.options import add_model
from maskgct_plugin.errors import MaskGCTError, SomeFailedError
from maskgct_plugin.files import check_folder

if TYPE_CHECKING:
    from maskgct_eval.testset import TestSet


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_model(parser)
    add = parser.add_argument
    add("--out", type=Path, default=Path("check"), metavar="DIR", help="(default: %(default)s)")
    add("--items", type=options.positive, default=20, metavar="N", help="(default: %(default)s)")
    usual = [DEFAULT_PRESET, "fast"]
    add("--presets", nargs="+", choices=PRESETS, default=usual, help="(default: studio fast)")
    add("--precisions", nargs="+", choices=PRECISIONS[1:], help="(default: all the device has)")
    add("--pairs", type=Path, metavar="FILE", help="the LibriSpeech-PC list (default: downloaded)")
    add("--corpus", type=Path, metavar="DIR", help="LibriSpeech (default: test-clean, downloaded)")
    options.add_force(parser)
    options.add_scorers(parser, protocol=False)


def run(args: argparse.Namespace) -> None:
    from maskgct_eval import checking
    from maskgct_eval.experiment import speak_and_score
    from maskgct_eval.report.markup import Table
    from maskgct_eval.systems.plan import Systems
    from maskgct_plugin.checkpoints.checkpoint import Checkpoint
    from maskgct_plugin.runtime.device import choose_device, choose_precision

    if args.speaker == "none":
        raise MaskGCTError("the check needs a speaker model: give --speaker wavlm or resemblyzer")
    check_folder(args.out)
    presets = Checkpoint.open(args.model).config.presets
    device = choose_device(args.device)
    has = checking.precisions(device)
    chosen, systems = args.precisions or [name for name in has if has[name]], {}
    for preset in args.presets:
        for precision in chosen:
            choose_precision(precision, device, presets.resolve(preset), is_wide=True)
            own = {"preset": preset, "precision": precision, "device": args.device}
            systems[f"{preset} {precision}"] = {"kind": "maskgct", "model": args.model, **own}

    args.protocol, test_set = checking.PROTOCOL, _pairs(args)
    plan = Systems.parse({"systems": systems}, "an option")
    evaluator = options.evaluator(args, test_set, metrics=args.metrics or [])
    done = speak_and_score(plan, test_set, args.out, evaluator, print, force=args.force)
    if not done.comparison:
        raise MaskGCTError(f"{args.model} could not speak; the reason is above")
    results = {its.system.name: its for its in done.comparison.results}
    found = {name: checking.findings(its) for name, its in results.items()}
    first, judged = next(iter(found.values())), next(iter(results.values()))
    rows = [
        ["Real recordings", *(f"{f.real:.{f.digits}f}" for f in first)],
        *([n, *(f"{f.value:.{f.digits}f}: {f.verdict}" for f in found[n])] for n in found),
    ]
    title = f"{args.model} on {device}, {len(test_set.items)} sentences"
    print("\n" + Table(title, ["", *(f.title for f in first)], rows).markdown())
    print(
        f"In range is a WER at most {checking.MOST_WER_GAP:.1f} points above the real recordings'"
        f", and a similarity at most {-checking.LEAST_SIMILARITY_GAP:.3f} below theirs."
    )
    if judged.protocol.departures or judged.speaker_metric != "sim_o":
        print("The published figures used other scoring models, so the verdicts are a guide.")
    if untried := [name for name in has if name not in chosen]:
        print(f"Not checked: {', '.join(untried)}.")
    doubtful = [n for n in found if any(f.verdict != checking.IN_RANGE for f in found[n])]
    if any(f.verdict == checking.UNCLEAR for its in found.values() for f in its):
        print("Unclear is past the limit, but within the interval: give more --items.")
    if failed := list(dict.fromkeys(doubtful + done.troubled)):
        raise SomeFailedError(f"not shown to be in range: {', '.join(failed)}")


def _pairs(args: argparse.Namespace) -> "TestSet":
    from maskgct_eval.testset import TestSet
    from maskgct_plugin.data import librispeech

    downloads = args.out / librispeech.DOWNLOADS
    pairs = args.pairs or librispeech.fetch_pairs(downloads)
    part = librispeech.find_part(
        args.corpus or downloads, "test-clean", may_download=not args.corpus
    )
    test_set = TestSet.read(pairs, part)
    if test_set.kind != "librispeech-pc":
        raise MaskGCTError(f"{pairs} is not F5-TTS's list of LibriSpeech-PC pairs")
    test_set = test_set.few(args.items)
    for path in (path for item in test_set.items for path in (item.prompt, item.reference)):
        if not (path and path.is_file()):
            raise MaskGCTError(f"{pairs} names {path}, which does not exist")
    return test_set
