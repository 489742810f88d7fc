"""What the learned codecs of a dump are worth. Run it in the recipe's folder.

`units` asks how well semantic units tell phones apart, beside k-means on the same features.
`round_trip` writes a list's real recordings through the acoustic codec, for `maskgct-eval score`.
"""

import argparse
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from maskgct_plugin.audio.output import write_audio
from maskgct_plugin.audio.recording import Recording
from maskgct_plugin.audio.units import SAMPLE_RATE
from maskgct_plugin.checkpoints.checkpoint import Checkpoint
from maskgct_plugin.checkpoints.loading import load_parts
from maskgct_plugin.data.dump import Dump, Shard
from maskgct_plugin.data.features import STEP, to_tensor
from maskgct_plugin.data.parts import CPU, CodecsFolder
from maskgct_plugin.data.sample import Sample
from maskgct_plugin.formats.any_list import read_any_list
from maskgct_plugin.models.codecs.kmeans import ResidualKMeans
from maskgct_plugin.text.symbols import is_phone


def with_features(dump: Dump, name: str) -> list[Shard]:
    return [shard for shard in dump.shards(name) if shard.marker(STEP).exists()]


def labelled(shards: list[Shard]) -> Iterator[tuple[Tensor, Tensor]]:
    """The features of each utterance, and each frame's phone by nano's aligner; 0 is a pause."""
    nano = Checkpoint.open("nano")
    parts = load_parts(nano, ["standardizer", "semantic_codec", "aligner"], CPU)
    spoken = np.array(list(map(is_phone, nano.config.vocabulary.tokens)))
    for shard in shards:
        arrays = shard.arrays("features")
        for clip in (clip for clip in shard.clips() if clip.id in arrays):
            features = to_tensor(arrays[clip.id])
            units = parts["semantic_codec"].encode(parts["standardizer"](features))
            ids = np.array(nano.tokenizer.with_final_mark(nano.tokenizer.read(clip.text, "en")).ids)
            (lengths,) = parts["aligner"]([ids], [units.numpy()])
            if lengths is not None:
                places = np.searchsorted(lengths.cumsum(), np.arange(len(units)) + 0.5)
                yield features, torch.tensor(np.r_[0, (ids + 1) * spoken[ids], 0][places])


def units(dump: Dump) -> None:
    codecs, train = CodecsFolder.of(dump), with_features(dump, "train")
    standardizer, config = codecs.part("standardizer"), codecs.config.semantic_codec
    kmeans = ResidualKMeans(1, config.codes, config.feature_width)
    frames = Sample(train).frames(lambda streams: to_tensor(streams["features"]))
    kmeans.fit(standardizer(frames), torch.default_generator)
    encoders: dict[str, Callable[[Tensor], Tensor]] = {
        "The dump's codec": codecs.part("semantic_codec").encode,
        "k-means": lambda features: kmeans.encode(features)[:, 0],
    }
    counts = {name: torch.zeros(2, config.codes, 1024) for name in encoders}
    for side, shards in enumerate((train, with_features(dump, "dev"))):
        for features, phones in labelled(shards):
            for name, encode in encoders.items():
                places = encode(standardizer(features)), phones
                counts[name][side].index_put_(places, torch.ones(()), accumulate=True)
    print("| Units | Phone accuracy % | PNMI | Codes in use % |")
    for name, (seen, unseen) in counts.items():
        joint = unseen / unseen.sum()
        accuracy = joint.gather(1, seen.argmax(1, keepdim=True)).sum()
        both, of_units, of_phones = (
            torch.special.entr(shares).sum() for shares in (joint, joint.sum(1), joint.sum(0))
        )
        pnmi, used = (of_units + of_phones - both) / of_phones, unseen.any(1).float().mean()
        print(f"| {name} | {100 * accuracy:.1f} | {pnmi:.3f} | {100 * used:.0f} |")


def round_trip(dump: Dump, pairs: Path, out: Path) -> None:
    codecs, tokens = CodecsFolder.of(dump), []
    codec = codecs.part("acoustic_codec")
    for item in (item for item in read_any_list(pairs)[1] if item.reference):
        wave = Recording.read(Path(str(item.reference)), 60).at_rate(SAMPLE_RATE)
        codes, timbre = codec.encode(torch.from_numpy(wave))
        write_audio(out / f"{item.id}.wav", codec.decode(codes, timbre).numpy(), SAMPLE_RATE)
        tokens.append(codes)
    used = [
        len(level.unique()) / codecs.config.acoustic_codec.codes for level in torch.cat(tokens).T
    ]
    print("Codes in use at each level:", *(f"{share:.0%}" for share in used))


@torch.inference_mode()
def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--dump", type=Path, default=Path("dump"))
    commands = parser.add_subparsers(dest="command", required=True)
    commands.add_parser("units")
    add = commands.add_parser("round_trip").add_argument
    add("list", type=Path)
    add("out", type=Path)
    args = parser.parse_args()

    torch.manual_seed(0)
    if args.command == "units":
        units(Dump(args.dump))
    else:
        round_trip(Dump(args.dump), args.list, args.out)


if __name__ == "__main__":
    main()
