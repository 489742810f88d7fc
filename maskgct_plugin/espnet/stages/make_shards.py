"""Divide the training and development data into shards."""

import logging
from pathlib import Path

from maskgct_plugin.data.data_dir import read_data_dir
from maskgct_plugin.data.dump import clips_source, read_stored
from maskgct_plugin.data.filters import FILTERS_FILE
from maskgct_plugin.errors import MaskGCTError
from maskgct_plugin.espnet.stages.arguments import dump_parser
from maskgct_plugin.fingerprint import fingerprint
from maskgct_plugin.formats.kaldi import read_table

log = logging.getLogger(__name__)


def _sources(folder: Path, shard_size: int, limit: int | None, store: Path) -> dict[str, object]:
    """The codecs and the aligner train on the first shards, so those must be a fair sample."""
    if (folder / "tars").exists():
        tars = read_table(folder / "tars")
        if absent := [path for path in tars.values() if not Path(path).is_file()]:
            raise MaskGCTError(f"{folder / 'tars'} lists {absent[0]}, which does not exist")
        filters = read_stored(path) if (path := folder / FILTERS_FILE).exists() else {}
        more = {"limit": limit, "filters": filters} if filters else {"limit": limit}
        return {
            name: {"tar": tars[name], "bytes": Path(tars[name]).stat().st_size, **more}
            for name in sorted(tars, key=fingerprint)
        }
    clips = read_data_dir(folder, store)
    if limit and len(clips) > limit:
        log.info("validation takes %d of the %d utterances in %s", limit, len(clips), folder)
        clips = [clips[index * len(clips) // limit] for index in range(limit)]
    count = -(-len(clips) // shard_size)
    return {f"{index:05}": clips_source(clips[index::count]) for index in range(count)}


def main() -> None:
    parser = dump_parser(__doc__)
    parser.add_argument("--train", type=Path, required=True, help="a data directory")
    parser.add_argument("--dev", type=Path, required=True)
    parser.add_argument("--shard_size", type=int, default=1000, help="a tar is always one shard")
    parser.add_argument("--max_dev_utterances", type=int, default=500)
    args = parser.parse_args()

    sources = {}
    for name, limit in (("train", None), ("dev", args.max_dev_utterances)):
        sources[name] = _sources(
            getattr(args, name), args.shard_size, limit, args.dump.folder / "audio"
        )
        if not sources[name]:
            raise MaskGCTError(f"{getattr(args, name)} has no utterances")
    args.dump.define(sources)
    log.info("shards: %d for training, %d for development", *map(len, sources.values()))
