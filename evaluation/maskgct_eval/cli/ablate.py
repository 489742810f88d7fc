"""Run, score and compare the paper's ablations: steps, guidance and length."""

import argparse
import logging
from pathlib import Path
from typing import Any

from maskgct_eval.cli import options
from maskgct_eval.cli.run import run_systems
from maskgct_plugin.choices import DEFAULT_PRESET, PRESETS
from maskgct_plugin.cli.options import add_model
from maskgct_plugin.jobs import WHOLE

log = logging.getLogger(__name__)

_SWEEPS: dict[str, dict[str, dict[str, Any]]] = {
    "steps": {
        **{f"T2S steps {n}": {"t2s": {"steps": n}} for n in (5, 10, 25, 50, 75)},
        **{
            f"S2A steps {first}+{second}": {"levels": [{"steps": first}, {"steps": second}]}
            for first, second in ((10, 1), (25, 10), (40, 16))
        },
    },
    "guidance": {
        **{f"T2S guidance {w}": {"t2s": {"guidance": w}} for w in (0, 1, 2.5, 4)},
        **{f"S2A guidance {w}": {"s2a": {"guidance": w}} for w in (0, 1, 2.5, 4)},
    },
    "length": {
        f"Length x{n / 10}": {"lengths": "true", "length_scale": n / 10} for n in range(7, 14)
    },
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_list(parser)
    add_model(parser)
    add = parser.add_argument
    add("--out", type=Path, required=True, metavar="DIR")
    add("--preset", choices=PRESETS, default=DEFAULT_PRESET, help="to vary (default: %(default)s)")
    add("--sweeps", nargs="+", choices=_SWEEPS, default=list(_SWEEPS), help="(default: all)")
    lengths = "(default: true, as in the paper, if the list has every item's)"
    add("--lengths", choices=("true", "estimated"), help=lengths)
    options.add_seeds(parser)
    options.add_force(parser)
    options.add_scorers(parser)


def run(args: argparse.Namespace) -> None:
    from maskgct_eval.systems.plan import Systems
    from maskgct_plugin.checkpoints.checkpoint import Checkpoint

    test_set = options.test_set(args)
    has_lengths = all(item.duration or item.reference for item in test_set.items)
    lengths = args.lengths or ("true" if has_lengths else "estimated")
    log.info("Steps and guidance are varied at %s lengths", lengths)
    base = {"kind": "maskgct", "model": args.model, "preset": args.preset, "lengths": lengths}
    systems = {args.preset: base}
    sampled = len(Checkpoint.open(args.model).config.presets.studio.s2a)
    for sweep in args.sweeps:
        for name, change in _SWEEPS[sweep].items():
            own = {"levels": change["levels"][:sampled]} if "levels" in change else {}
            systems[name] = base | change | own
    plan = Systems.parse({"seeds": args.seeds or [0], "systems": systems}, "an option").on(
        args.device
    )
    run_systems(args, plan, test_set, WHOLE, then_score=True)
