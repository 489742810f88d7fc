"""Fit what needs no trainer, on frames drawn evenly: the standardizer, and a k-means codec."""

import logging
from collections.abc import Callable, Sequence

import torch
from numpy.typing import NDArray
from torch import Tensor

from maskgct_plugin.espnet.bin import dump_parser, run
from maskgct_plugin.espnet.data.dump import Shard, read_json
from maskgct_plugin.espnet.data.features import STEP, to_tensor, to_tracks
from maskgct_plugin.espnet.parts import CodecsFolder
from maskgct_plugin.models.kmeans import ResidualKMeans
from maskgct_plugin.models.source_filter.codec import separate
from maskgct_plugin.runtime.networks import build_codec
from maskgct_plugin.runtime.origin import native_file
from maskgct_plugin.runtime.weights import save_weights

log = logging.getLogger(__name__)

_FRAMES = 150_000
_MOST_UTTERANCES = 10_000


def _draw(
    shards: Sequence[Shard], stream: str, to_frames: Callable[[int, NDArray], Tensor]
) -> Tensor:
    utterances = sum(read_json(shard.marker(STEP))["kept"] for shard in shards)
    stride = -(-utterances // _MOST_UTTERANCES)
    share = -(-_FRAMES * stride // utterances)
    drawn: list[Tensor] = []
    for shard in shards:
        arrays = shard.arrays(stream)
        for key in list(arrays)[::stride]:
            frames = to_frames(len(drawn), arrays[key])
            drawn.append(frames[torch.randperm(len(frames))[:share]])
    return torch.cat(drawn)


def main() -> None:
    parser = dump_parser(__doc__)
    parser.add_argument("part", choices=("semantic_codec", "acoustic_codec"))
    parser.add_argument("--codec_shards", type=int)
    parser.add_argument("--formant_shifts", type=float, nargs="+", default=[1.0])
    args = parser.parse_args()

    generator, codecs, shifts = (
        torch.manual_seed(0),
        CodecsFolder.of(args.dump),
        args.formant_shifts,
    )
    shards, config = args.dump.shards("train")[: args.codec_shards], codecs.config
    if args.part == "semantic_codec":
        features = _draw(shards, "features", lambda _, array: to_tensor(array))
        standardizer = build_codec(config, "standardizer")
        standardizer.var, standardizer.mean = torch.var_mean(features, dim=0)
        save_weights(standardizer, codecs.folder / native_file("standardizer"))
        if config.semantic_codec.kind != "kmeans":
            return
        vectors = standardizer(features)
    elif config.acoustic_codec.kind == "source_filter":
        vectors = _draw(
            shards,
            "tracks",
            lambda n, array: separate(to_tracks(array, shifts[n % len(shifts)]))[1],
        )
    else:
        return

    codec = build_codec(config, args.part)
    quantizer, some = codec.quantizer, vectors[::10]
    assert isinstance(quantizer, ResidualKMeans)
    quantizer.fit(vectors, generator)
    error = (quantizer.decode(quantizer.encode(some)) - some).square().mean()
    log.info("the %s keeps %.3f of the variance", args.part, 1 - error / some.var(0).mean())
    save_weights(codec, codecs.folder / native_file(args.part))


if __name__ == "__main__":
    run(main)
