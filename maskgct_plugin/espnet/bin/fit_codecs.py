"""Fit both codecs by k-means, on frames drawn evenly from the training set."""

import argparse
import logging
from pathlib import Path

import torch
from torch import Tensor

from maskgct_plugin.espnet.bin import run
from maskgct_plugin.espnet.dump import Dump, read_codecs_config
from maskgct_plugin.espnet.tables import read_table
from maskgct_plugin.models.kmeans import ResidualKMeans
from maskgct_plugin.models.source_filter.codec import separate
from maskgct_plugin.runtime.networks import Codecs
from maskgct_plugin.runtime.origin import native_file
from maskgct_plugin.runtime.weights import save_weights

log = logging.getLogger(__name__)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--config", type=Path, required=True)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--dump", type=Path, required=True)
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--formant_shifts", type=float, nargs="+", default=[1.0])
    parser.add_argument("--frames", type=int, default=150_000)
    args = parser.parse_args()

    generator = torch.Generator().manual_seed(0)
    utterances, dump = list(read_table(args.data / "train" / "text")), Dump(args.dump / "train")
    share = -(-args.frames // len(utterances))

    def draw(rows: Tensor) -> Tensor:
        return rows[torch.randperm(len(rows), generator=generator)[:share]]

    shifts = args.formant_shifts
    features = torch.cat([draw(dump.speech_features(u)) for u in utterances])
    shapes = torch.cat(
        [
            draw(separate(dump.tracks(utterance, shifts[index % len(shifts)]))[1])
            for index, utterance in enumerate(utterances)
        ]
    )

    codecs = Codecs.build(read_codecs_config(args.config))
    codecs.standardizer.mean, codecs.standardizer.var = features.mean(0), features.var(0)
    for codec, vectors in (
        (codecs.semantic_codec, codecs.standardizer(features)),
        (codecs.acoustic_codec, shapes),
    ):
        quantizer = codec.quantizer
        assert isinstance(quantizer, ResidualKMeans)
        quantizer.fit(vectors, generator)
        error = (quantizer.decode(quantizer.encode(vectors[::10])) - vectors[::10]).square().mean()
        log.info("%s keeps %.3f of the variance", type(codec).__name__, 1 - error / vectors.var())
    for part, module in vars(codecs).items():
        save_weights(module, args.out / native_file(part))


if __name__ == "__main__":
    run(main)
