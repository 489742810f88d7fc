"""Train one network with ESPnet's trainer. All other options are the trainer's own."""

import argparse
from pathlib import Path

from maskgct_plugin.checkpoints.checkpoint import Checkpoint
from maskgct_plugin.data.dump import read_stored
from maskgct_plugin.data.splits import trainer_arguments
from maskgct_plugin.espnet.bin import run
from maskgct_plugin.runtime.memory import import_lasting


def main(argv: list[str] | None = None) -> None:
    from maskgct_plugin.espnet.training.batches import fit_to_gpus
    from maskgct_plugin.espnet.training.tasks import TASKS
    from maskgct_plugin.espnet.training.trainer import check_same_start
    from maskgct_plugin.runtime.device import choose_device

    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("part", choices=[*(t for t in TASKS if t != "s2a"), "s2a_0", "s2a_1"])
    parser.add_argument("--tables", type=Path, required=True, help="as make_tables wrote them")
    own, rest = parser.parse_known_args(argv)

    task = TASKS["s2a" if own.part.startswith("s2a") else own.part]
    args = task.get_parser().parse_args(["--part", own.part, *trainer_arguments(own.tables), *rest])
    if args.ngpu:
        choose_device("cuda")
    fit_to_gpus(args, can_accumulate=task.num_optimizers == 1)
    if args.output_dir:
        start = {name: getattr(args, name, None) for name in ("pretrained", "lora_rank")}
        start["network_conf"] = getattr(args, "network_conf", None)
        trained_on = read_stored(own.tables / "tables.json")["trained_on"]
        start["pretrained_weights"] = (
            start["pretrained"] and Checkpoint.open(args.pretrained).fingerprint
        )
        check_same_start(Path(args.output_dir), trained_on | start, vars(args))
    task.main(args)


if __name__ == "__main__":
    import_lasting("maskgct_plugin.espnet.training.tasks")
    run(main)
