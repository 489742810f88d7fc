"""Fit what needs no trainer, on frames drawn evenly: the standardizer, and a k-means codec."""

import logging
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import torch
from numpy.typing import NDArray
from torch import Tensor

from maskgct_plugin.espnet.bin import dump_parser, run
from maskgct_plugin.espnet.data.dump import Shard, read_json
from maskgct_plugin.espnet.data.features import STEP, to_tensor, to_tracks
from maskgct_plugin.espnet.parts import CodecsFolder
from maskgct_plugin.models.source_filter.analysis import analyse
from maskgct_plugin.models.source_filter.codec import separate
from maskgct_plugin.runtime.networks import build_codec
from maskgct_plugin.runtime.origin import native_file
from maskgct_plugin.runtime.weights import save_weights

log = logging.getLogger(__name__)

_FRAMES = 150_000
_MOST_UTTERANCES = 10_000

Streams = Mapping[str, NDArray]


def _draw(shards: Sequence[Shard], to_frames: Callable[[int, Streams], Tensor]) -> Tensor:
    utterances = sum(read_json(shard.marker(STEP))["kept"] for shard in shards)
    stride = -(-utterances // _MOST_UTTERANCES)
    share = -(-_FRAMES * stride // utterances)
    drawn: list[Tensor] = []
    for shard in shards:
        archives = shard.archives(STEP)
        for key in list(archives.get("features", ()))[::stride]:
            frames = to_frames(len(drawn), {name: archives[name][key] for name in archives})
            drawn.append(frames[torch.randperm(len(frames))[:share]])
    return torch.cat(drawn)


def _features_and_sounds(_: int, streams: Streams) -> Tensor:
    """Each frame's features, then the envelope and voicing of it and its two neighbours."""
    is_analysed = "tracks" in streams
    tracks = to_tracks(streams["tracks"]) if is_analysed else analyse(to_tensor(streams["audio"]))
    shapes = separate(tracks)[1]
    columns = [to_tensor(streams["features"]), *(shapes.roll(by, 0) for by in (-1, 0, 1))]
    frames = min(map(len, columns))
    return torch.cat([column[:frames] for column in columns], dim=1)


def _fit_and_save(codec: Any, vectors: Tensor, codecs: CodecsFolder, part: str) -> None:
    quantizer, some = codec.quantizer, vectors[::10]
    quantizer.fit(vectors, torch.default_generator)
    error = (quantizer.decode(quantizer.encode(some)) - some).square().mean()
    log.info("the %s keeps %.3f of the variance", part, 1 - error / some.var(0).mean())
    save_weights(codec, codecs.folder / native_file(part))


def _fit_semantic(codecs: CodecsFolder, shards: Sequence[Shard]) -> None:
    config = codecs.config.semantic_codec
    if config.kind == "kmeans":
        frames = _draw(shards, _features_and_sounds)
    else:
        frames = _draw(shards, lambda _, streams: to_tensor(streams["features"]))
    features, sounds = frames.tensor_split([config.feature_width], dim=1)
    standardizer = build_codec(codecs.config, "standardizer")
    standardizer.var, standardizer.mean = torch.var_mean(features, dim=0)
    save_weights(standardizer, codecs.folder / native_file("standardizer"))
    if config.kind == "kmeans":
        units: Any = build_codec(codecs.config, "semantic_codec")
        features = standardizer(features)
        units.fit_projection(features, sounds)
        _fit_and_save(units, features @ units.projection, codecs, "semantic_codec")


def _fit_acoustic(codecs: CodecsFolder, shards: Sequence[Shard], shifts: Sequence[float]) -> None:
    def shapes(number: int, streams: Streams) -> Tensor:
        return separate(to_tracks(streams["tracks"], shifts[number % len(shifts)]))[1]

    if codecs.config.acoustic_codec.kind == "source_filter":
        codec = build_codec(codecs.config, "acoustic_codec")
        _fit_and_save(codec, _draw(shards, shapes), codecs, "acoustic_codec")


def main() -> None:
    parser = dump_parser(__doc__)
    parser.add_argument("part", choices=("semantic_codec", "acoustic_codec"))
    parser.add_argument("--codec_shards", type=int)
    parser.add_argument("--formant_shifts", type=float, nargs="+", default=[1.0])
    args = parser.parse_args()

    torch.manual_seed(0)
    codecs, shards = CodecsFolder.of(args.dump), args.dump.shards("train")[: args.codec_shards]
    if args.part == "semantic_codec":
        _fit_semantic(codecs, shards)
    else:
        _fit_acoustic(codecs, shards, args.formant_shifts)


if __name__ == "__main__":
    run(main)
