"""Dump what the codecs quantize, for one job's share of a data directory. Resumable."""

import argparse
from pathlib import Path

import torch
from tqdm import tqdm

from maskgct_plugin.audio.recording import Recording
from maskgct_plugin.audio.units import FEATURE_SAMPLE_RATE, SAMPLE_RATE
from maskgct_plugin.espnet.bin import run
from maskgct_plugin.espnet.dump import Dump, read_codecs_config
from maskgct_plugin.espnet.tables import read_table
from maskgct_plugin.models.source_filter.analysis import analyse
from maskgct_plugin.runtime.device import bf16_where_fast
from maskgct_plugin.runtime.speech_encoder import SpeechEncoder

MAX_UTTERANCE_SECONDS = 60


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--config", type=Path, required=True)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--dump", type=Path, required=True)
    parser.add_argument("--job", type=int, default=1)
    parser.add_argument("--nj", type=int, default=1)
    args = parser.parse_args()

    encoder = SpeechEncoder(read_codecs_config(args.config).speech_encoder, torch.device("cpu"))
    for name in ("dev", "train"):
        dump = Dump(args.dump / name)
        share = list(read_table(args.data / name / "wav.scp").items())[args.job - 1 :: args.nj]
        for utterance, audio in tqdm(share, name, mininterval=30):
            if dump.path("tracks", utterance).exists():
                continue
            recording = Recording.read(Path(audio), MAX_UTTERANCE_SECONDS)
            if not dump.path("speech_features", utterance).exists():
                with bf16_where_fast(torch.device("cpu")):
                    features = encoder(recording.at_rate(FEATURE_SAMPLE_RATE))
                dump.save("speech_features", utterance, features.half().numpy())
            dump.save_tracks(utterance, analyse(torch.from_numpy(recording.at_rate(SAMPLE_RATE))))


if __name__ == "__main__":
    run(main)
