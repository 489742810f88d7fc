"""After a step's jobs: count what they kept, list what they skipped, and index it for training."""

import functools
from collections.abc import Iterator, Sequence
from pathlib import Path

from maskgct_plugin.data.dump import SETS, Dump, Shard, read_stored, report
from maskgct_plugin.data.parts import CodecsFolder
from maskgct_plugin.data.splits import SHAPE, Row, places, write_splits
from maskgct_plugin.data.transcripts import VOCABULARY_FILE, text_shard
from maskgct_plugin.espnet.stages.arguments import dump_parser
from maskgct_plugin.fingerprint import fingerprint

_TEXT_STREAMS = "phones", "durations"


def _rows(dump: Dump, step: str, streams: Sequence[str], name: str, shard: Shard) -> Iterator[Row]:
    """Development utterances also bring what their audio samples need."""
    if name == "dev" and "semantic" in streams:
        streams = [*streams, "acoustic", "timbre"]
    speech = Shard(dump.folder / name / shard.folder.name)
    indexes = {s: places(shard if s in _TEXT_STREAMS else speech, s) for s in streams}
    for record in shard.records(step):
        key = record["id"]
        yield key, {SHAPE: record["frames"], **{s: index[key] for s, index in indexes.items()}}


def _streams(shards: Sequence[Shard], step: str) -> set[str]:
    return {stream for shard in shards for stream in read_stored(shard.marker(step))["streams"]}


def main() -> None:
    parser = dump_parser(__doc__)
    parser.add_argument("step", choices=("features", "tokens", "perturbed", "text"))
    parser.add_argument("--codec_shards", type=int, help="for features")
    parser.add_argument("--text", type=Path, help="for text")
    args = parser.parse_args()

    dump, step, folder = args.dump, args.step, args.text or args.dump.folder
    shards = {name: dump.shards(name)[: args.codec_shards] for name in SETS}
    if step == "text":
        shards = {name: [text_shard(folder, name, s) for s in shards[name]] for name in SETS}
    for name in SETS:
        report(shards[name], step, f"{step} of {name}", folder / name / f"skipped_{step}.txt")

    codecs, streams = CodecsFolder.of(dump), _streams(shards["train"], step)
    trained_on = {
        "codecs": codecs.stamp() if step != "features" else fingerprint(codecs.config_file)
    }
    if step == "text":
        trained_on["vocabulary"] = fingerprint(folder / VOCABULARY_FILE)
    of_text = [stream for stream in ("durations", "phones") if stream in streams]
    needs = {
        "features": {"semantic_codec": ["features"], "acoustic_codec": ["audio"]},
        "tokens": {"s2a": ["semantic", "acoustic"]},
        "perturbed": {"s2a_perturbed": ["semantic", "acoustic", "perturbed"]},
        "text": {"t2s": [*of_text, "semantic"], "duration": ["phones", "durations"]},
    }
    trained_on["data"] = fingerprint(*(shard.marker(step) for shard in shards["train"]))
    for model, needed in needs[step].items():
        if streams >= set(needed) - {"semantic", "acoustic"}:
            rows_of = functools.partial(_rows, dump, step, needed)
            write_splits(folder / "tables" / model, shards, step, rows_of, trained_on)
