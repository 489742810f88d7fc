"""The shards' indexes, gathered into the splits that ESPnet's trainer loads one at a time."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path

from maskgct_plugin.data.dump import Shard, read_stored, write_json
from maskgct_plugin.files import atomic_path, write_text

SPLIT_ROWS = 300_000  # about half a gigabyte of index in each training process
SHAPE = "shape"
ARCHIVE_TYPE = "maskgct_ark"  # among ESPnet's data types

Row = tuple[str, Mapping[str, object]]  # a key; its frames under SHAPE, and each stream's place


def places(shard: Shard, stream: str) -> dict[str, str]:
    """Where each utterance lies in a stream's archive."""
    lines = (shard.folder / f"{stream}.scp").read_text(encoding="utf-8").splitlines()
    return dict(line.split(" ", 1) for line in lines)


def write_splits(
    folder: Path,
    shards: Mapping[str, Sequence[Shard]],
    step: str,
    rows_of: Callable[[str, Shard], Iterator[Row]],
    trained_on: Mapping[str, str],
) -> None:
    """`trained_on` identifies the data, so that no model is resumed on other data."""
    (folder / "tables.json").unlink(missing_ok=True)
    streams = {}
    for name, its_shards in shards.items():
        kept = [(shard, read_stored(shard.marker(step))["kept"]) for shard in its_shards]
        filled = [shard for shard, count in kept if count]
        wanted = -(-sum(count for _, count in kept) // SPLIT_ROWS) if name == "train" else 1
        splits = min(wanted, len(filled))
        for split in range(splits):
            rows = (row for shard in filled[split::splits] for row in rows_of(name, shard))
            streams[name] = _write_split(folder / name, split, rows)
        for stream in streams[name]:
            write_text(folder / name / stream / "num_splits", f"{splits}\n")
    write_json(folder / "tables.json", {"streams": streams, "trained_on": trained_on})


def _write_split(folder: Path, split: int, rows: Iterator[Row]) -> list[str]:
    with ExitStack() as stack:
        files = {}
        for key, values in rows:
            for stream, value in values.items():
                if stream not in files:
                    scratch = stack.enter_context(atomic_path(folder / stream / f"split.{split}"))
                    files[stream] = stack.enter_context(scratch.open("w", encoding="utf-8"))
                print(key, value, file=files[stream])
    return list(files)


def trainer_arguments(folder: Path) -> list[str]:
    """The options that make ESPnet's trainer read these splits."""
    streams = read_stored(folder / "tables.json")["streams"]
    arguments = ["--multiple_iterator", "true"]
    for name, phase, file in (("train", "train", ""), ("dev", "valid", "split.0")):
        for stream in streams[name]:
            path = folder / name / stream / file
            if stream == SHAPE:
                arguments += [f"--{phase}_shape_file", str(path)]
            else:
                arguments += [
                    f"--{phase}_data_path_and_name_and_type",
                    f"{path},{stream},{ARCHIVE_TYPE}",
                ]
    return arguments
