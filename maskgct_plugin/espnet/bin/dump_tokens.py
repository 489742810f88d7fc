"""Dump semantic and acoustic tokens and the text's phones, for one job's share of the shards."""

import functools
from collections.abc import Sequence

import numpy as np
import torch
from numpy.typing import NDArray

from maskgct_plugin.espnet.bin import dump_parser, run, shards_of_job
from maskgct_plugin.espnet.data import features
from maskgct_plugin.espnet.data.clips import Clip
from maskgct_plugin.espnet.data.dump import Shard, Writer, fingerprint, run_step
from maskgct_plugin.espnet.data.features import Extractor, to_tensor, to_tracks
from maskgct_plugin.espnet.parts import CodecsFolder
from maskgct_plugin.models.source_filter.codec import SourceFilterCodec
from maskgct_plugin.runtime.device import choose_device
from maskgct_plugin.runtime.downloads import DataFiles
from maskgct_plugin.runtime.networks import Codecs
from maskgct_plugin.text import espeak
from maskgct_plugin.text.languages import front_end_for, read_aloud

_CODES = np.int16


@torch.inference_mode()
def _tokens(codecs: Codecs, arrays: dict[str, NDArray], shifts: Sequence[float]) -> dict:
    """Each formant shift but 1 adds a stream: the same words in another voice."""
    device, codec = codecs.standardizer.mean.device, codecs.acoustic_codec
    standardized = codecs.standardizer(to_tensor(arrays["features"]).to(device))
    streams = {"semantic": codecs.semantic_codec.encode(standardized)}
    if isinstance(codec, SourceFilterCodec):
        streams["acoustic"], timbre = codec.quantize(to_tracks(arrays["tracks"]))
        for shift in (shift for shift in shifts if shift != 1):
            streams[f"acoustic_{shift:g}"], _ = codec.quantize(to_tracks(arrays["tracks"], shift))
    else:
        streams["acoustic"], timbre = codec.encode(to_tensor(arrays["audio"]).to(device))
    frames = min(map(len, streams.values()))
    tokens = {name: rows[:frames].cpu().numpy().astype(_CODES) for name, rows in streams.items()}
    return {**tokens, "timbre": timbre.cpu().numpy()}


def _text(clip: Clip) -> dict[str, object]:
    if clip.phones:
        words, phones = clip.text, clip.phones.split()
    else:
        languages = {clip.language: front_end_for(clip.language)}
        role = f"text of {clip.id}"
        words, phones = read_aloud(clip.text, clip.language, languages, role, DataFiles(None))
    return {"words": words, "phones": phones, "given": bool(clip.phones)}


def _dump(
    codecs: Codecs, extract: Extractor, shifts: Sequence[float], shard: Shard, writer: Writer
) -> None:
    stored = {}
    if shard.is_done(features.STEP, extract.stamp(shard)):
        stored = shard.archives(features.STEP)
    else:
        extract.load()
    for clip in shard.clips():
        with writer.skipping_faults(clip.id):
            is_stored = clip.id in stored.get("features", ())
            recording = None if is_stored else clip.recording()
            notes = {"speaker": clip.speaker, "language": clip.language, **_text(clip)}
            arrays = extract(recording) if recording else {n: stored[n][clip.id] for n in stored}
            tokens = _tokens(codecs, arrays, shifts)
            writer.add(clip.id, len(tokens["semantic"]), tokens, **notes)


def main() -> None:
    parser = dump_parser(__doc__, sharded=True)
    parser.add_argument("--formant_shifts", type=float, nargs="+", default=[1.0])
    parser.add_argument("--device", default="cpu")
    args = parser.parse_args()

    espeak.pronounce("", "en-us")  # if it is missing, that is no fault of one utterance
    folder, device = CodecsFolder.of(args.dump), choose_device(args.device)
    codecs, extract, codecs_stamp = (
        folder.load(device),
        Extractor(folder.config, device),
        folder.stamp(),
    )
    for name, shard in shards_of_job(args.dump, args.job):
        shifts = args.formant_shifts if name == "train" else [1.0]
        stamp = fingerprint(shard.source, codecs_stamp, shifts)
        run_step(shard, "tokens", stamp, functools.partial(_dump, codecs, extract, shifts, shard))


if __name__ == "__main__":
    run(main)
