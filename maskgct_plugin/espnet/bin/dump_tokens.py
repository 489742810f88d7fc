"""Quantize the dumped features: semantic tokens, and acoustic ones for each formant shift."""

import argparse
from collections.abc import Sequence
from pathlib import Path

import torch

from maskgct_plugin.espnet.bin import run
from maskgct_plugin.espnet.dump import Dump, read_codecs_config
from maskgct_plugin.espnet.tables import read_table, write_table
from maskgct_plugin.models.source_filter.codec import SourceFilterCodec
from maskgct_plugin.runtime.networks import Codecs


def dump_tokens(codecs: Codecs, data: Path, dump: Dump, shifts: Sequence[float]) -> None:
    """Write the tables that S2A trains on, in `s2a/`."""
    assert isinstance(codecs.acoustic_codec, SourceFilterCodec)
    semantic_paths, acoustic_paths, shapes = {}, {}, {}
    for utterance in read_table(data / "text"):
        features = codecs.standardizer(dump.speech_features(utterance))
        semantic = codecs.semantic_codec.encode(features)
        path = dump.save("semantic", utterance, semantic.short().numpy())
        for shift in shifts:
            name = f"{utterance}-shift{shift:g}"
            acoustic, _ = codecs.acoustic_codec.quantize(dump.tracks(utterance, shift))
            semantic_paths[name], shapes[name] = path, len(semantic)
            acoustic_paths[name] = dump.save("acoustic", name, acoustic.short().numpy())
    write_table(dump.folder / "s2a" / "semantic", semantic_paths)
    write_table(dump.folder / "s2a" / "acoustic", acoustic_paths)
    write_table(dump.folder / "s2a" / "shape", shapes)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--config", type=Path, required=True)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--dump", type=Path, required=True)
    parser.add_argument("--codecs", type=Path, required=True)
    parser.add_argument("--formant_shifts", type=float, nargs="+", default=[1.0])
    args = parser.parse_args()

    codecs = Codecs.load(read_codecs_config(args.config), args.codecs, torch.device("cpu"))
    for name, shifts in (("train", args.formant_shifts), ("dev", [1.0])):
        dump_tokens(codecs, args.data / name, Dump(args.dump / name), shifts)


if __name__ == "__main__":
    run(main)
