"""A corpus in shards. Each step writes a shard's arrays to Kaldi archives, then a marker.

Shards are independent: jobs share them out, and a job that was killed goes on at the first one
whose marker is missing or was made from other inputs.
"""

import collections
import dataclasses
import functools
import itertools
import json
import logging
import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO, Any

import kaldiio
from numpy.typing import NDArray

from maskgct_plugin.audio.units import frames_to_seconds
from maskgct_plugin.data.clips import Clip, read_tar
from maskgct_plugin.data.filters import Filters
from maskgct_plugin.errors import MaskGCTError, first_line
from maskgct_plugin.files import read_json, write_text
from maskgct_plugin.fingerprint import fingerprint

log = logging.getLogger(__name__)

FORMAT_VERSION = 1
SETS = ("train", "dev")
_COUNTED_REASONS = 8


# For a file that an earlier stage wrote.
read_stored = functools.partial(
    read_json, max_megabytes=4096, if_missing="run the earlier stages first"
)


def write_json(path: Path, values: object) -> None:
    write_text(path, json.dumps(values, ensure_ascii=False) + "\n")


class Shard:
    def __init__(self, folder: Path) -> None:
        self.folder, self.source = folder, folder / "source.json"

    def clips(self) -> Iterator[Clip]:
        source = read_stored(self.source)
        if "tar" in source:
            clips = read_tar(Path(source["tar"]), Filters(**source.get("filters", {})))
            return itertools.islice(clips, source["limit"])
        return (Clip(**fields) for fields in source["clips"])

    def marker(self, step: str) -> Path:
        return self.folder / f"{step}.done"

    def is_done(self, step: str, stamp: str) -> bool:
        if not self.marker(step).exists():
            return False
        marker = read_stored(self.marker(step))
        # Only a step that reads the clips' files records their fingerprint.
        return marker["stamp"] == stamp and ("audio" not in marker or marker["audio"] == self.audio)

    @functools.cached_property
    def audio(self) -> str | None:
        """The fingerprint of its clips' files. A tar counts by its size, in `source`."""
        clips = read_stored(self.source).get("clips") if self.source.exists() else None
        paths = (Path(clip["audio"]) for clip in clips or ())
        return clips and fingerprint(*(os.access(p, os.R_OK) and p.is_file() and p for p in paths))

    def arrays(self, stream: str) -> Mapping[str, NDArray]:
        """Read on demand."""
        return kaldiio.load_scp(str(self.folder / f"{stream}.scp"))

    def archives(self, step: str) -> dict[str, Mapping[str, NDArray]]:
        """The arrays of every stream that the step wrote."""
        return {name: self.arrays(name) for name in read_stored(self.marker(step))["streams"]}

    def records(self, step: str) -> Iterator[dict[str, Any]]:
        """For each utterance that the step kept: its id, its frames, and what else it noted."""
        with (self.folder / f"{step}.jsonl").open(encoding="utf-8") as file:
            yield from map(json.loads, file)


class Dump:
    def __init__(self, folder: Path) -> None:
        self.folder, self._index = folder, folder / "dump.json"

    def shards(self, name: str) -> list[Shard]:
        index = read_stored(self._index)
        if index["format_version"] > FORMAT_VERSION:
            raise MaskGCTError(f"{self.folder} is in a newer format: upgrade maskgct-plugin")
        return [Shard(self.folder / name / shard) for shard in index["shards"][name]]

    def define(self, sources: Mapping[str, Mapping[str, object]]) -> None:
        """From each set's shard names, and what each shard reads."""
        for name, shards in sources.items():
            for shard, source in shards.items():
                write_json(Shard(self.folder / name / shard).source, source)
        shard_names = {name: list(shards) for name, shards in sources.items()}
        write_json(self._index, {"format_version": FORMAT_VERSION, "shards": shard_names})


def clips_source(clips: Iterable[Clip]) -> dict[str, object]:
    return {"clips": [dataclasses.asdict(clip) for clip in clips]}


class Writer:
    """One step's output for one shard."""

    def __init__(self, shard: Shard, step: str, files: ExitStack) -> None:
        self._shard, self._step, self._stack = shard, step, files
        self._files: dict[str, IO[Any]] = {}
        self._streams: dict[str, None] = {}
        self._skipped: list[tuple[str, str]] = []
        self._kept = self._frames = 0
        self._records = self._open(f"{step}.jsonl", "w")

    @contextmanager
    def skipping_faults(self, key: str) -> Iterator[None]:
        try:
            yield
        except MaskGCTError as error:
            log.warning("skipped %s: %s", key, error)
            self._skipped.append((key, str(error)))

    def add(self, key: str, frames: int, arrays: Mapping[str, NDArray], **notes: object) -> None:
        for stream, array in arrays.items():
            archive, index = self._open(f"{stream}.ark", "wb"), self._open(f"{stream}.scp", "w")
            kaldiio.save_ark(archive, {key: array}, scp=index, write_function="numpy")
            self._streams[stream] = None
        print(json.dumps({"id": key, "frames": frames, **notes}), file=self._records)
        self._kept, self._frames = self._kept + 1, self._frames + frames

    def finish(self, stamp: str) -> None:
        for file in self._files.values():
            file.flush()
            os.fsync(file.fileno())
        summary = {"kept": self._kept, "frames": self._frames, "skipped": self._skipped}
        marker = {"stamp": stamp, "streams": list(self._streams), **summary}
        audio = {"audio": self._shard.audio} if self._shard.audio else {}
        write_json(self._shard.marker(self._step), marker | audio)

    def _open(self, name: str, mode: str) -> IO[Any]:
        if name not in self._files:
            file = (self._shard.folder / name).open(mode, encoding=None if "b" in mode else "utf-8")
            self._files[name] = self._stack.enter_context(file)
        return self._files[name]


def run_step(shard: Shard, step: str, stamp: str, work: Callable[[Writer], None]) -> None:
    if shard.is_done(step, stamp):
        log.info("reusing the %s of %s", step, shard.folder)
        return
    log.info("writing the %s of %s", step, shard.folder)
    try:
        shard.folder.mkdir(parents=True, exist_ok=True)
        shard.marker(step).unlink(missing_ok=True)
        with ExitStack() as files:
            writer = Writer(shard, step, files)
            work(writer)
            writer.finish(stamp)
    except OSError as error:
        raise MaskGCTError(f"cannot write in {shard.folder}: {first_line(error)}") from error


def report(shards: Sequence[Shard], step: str, what: str, skipped_file: Path) -> None:
    """Count what a step kept, and list what it skipped."""
    kept = frames = 0
    skipped: list[str] = []
    for shard in shards:
        marker = read_stored(shard.marker(step))
        kept, frames = kept + marker["kept"], frames + marker["frames"]
        skipped += [f"{key} {reason}" for key, reason in marker["skipped"]]
    write_text(skipped_file, "".join(f"{line}\n" for line in skipped))
    if not kept:
        first = f"; the first: {skipped[0]}" if skipped else ""
        raise MaskGCTError(f"{what} has no usable utterance, of {len(skipped)}{first}")
    hours = frames_to_seconds(frames) / 3600
    log.info("%s: %d utterances, %.2f hours; %d skipped", what, kept, hours, len(skipped))
    reasons = collections.Counter(line.partition(" ")[2] for line in skipped)
    for reason, count in reasons.most_common(_COUNTED_REASONS):
        log.info("%d skipped, since %s", count, reason)
    if skipped:
        log.warning("%s lists them all", skipped_file)
