"""WER, speaker similarity and speed of a model on LibriSpeech-PC pairs.

The list has six tab-separated fields: id, seconds and text of the prompt, then of the target.
"""

import argparse
import re
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import jiwer
import numpy as np
import torch
from numpy.typing import NDArray
from resemblyzer import VoiceEncoder, preprocess_wav
from tqdm import tqdm
from transformers import WhisperForConditionalGeneration, WhisperProcessor

from maskgct_plugin import MaskGCT
from maskgct_plugin.audio.recording import Recording
from maskgct_plugin.choices import DEFAULT_PRESET, PRESETS
from maskgct_plugin.synthesis.length import Spoken, by_original_rule

RECOGNISER = "openai/whisper-small"
RATE = 16_000
MAX_SECONDS = 30


@dataclass(frozen=True)
class Pair:
    speaker: str
    prompt: Recording
    prompt_text: str
    target: Recording
    text: str


def read_pairs(path: Path, corpus: Path, count: int) -> list[Pair]:
    """`count` lines spread evenly over the list, which is ordered by speaker."""

    def recording(name: str) -> Recording:
        return Recording.read(corpus.joinpath(*name.split("-")[:2], f"{name}.flac"), MAX_SECONDS)

    rows = [line.split("\t") for line in path.read_text(encoding="utf-8").splitlines() if line]
    count = min(count, len(rows))
    return [
        Pair(prompt.split("-")[0], recording(prompt), prompt_text, recording(target), text)
        for prompt, _, prompt_text, target, _, text in (
            rows[index * len(rows) // count] for index in range(count)
        )
    ]


def transcribe(clips: Sequence[Recording], recogniser: str = RECOGNISER) -> list[str]:
    processor = WhisperProcessor.from_pretrained(recogniser)
    model = WhisperForConditionalGeneration.from_pretrained(recogniser, dtype=torch.float32)
    heard = []
    for start in tqdm(range(0, len(clips), 10), "Transcribing"):
        waves = [clip.at_rate(RATE) for clip in clips[start : start + 10]]
        inputs = processor(
            waves, sampling_rate=RATE, return_tensors="pt", return_attention_mask=True
        )
        tokens = model.generate(**inputs, language="en", task="transcribe")
        heard += processor.batch_decode(tokens, skip_special_tokens=True)
    return heard


def words(text: str) -> str:
    """Lower case, with all but letters, digits and apostrophes as spaces."""
    return " ".join(re.findall(r"[a-z0-9']+", text.lower().replace("’", "'")))


def embed(clips: Sequence[Recording]) -> NDArray:
    encoder = VoiceEncoder("cpu", verbose=False)
    return np.stack([encoder.embed_utterance(preprocess_wav(c.at_rate(RATE))) for c in clips])


def with_interval(tops: NDArray, bottoms: NDArray, speakers: NDArray, digits: int) -> str:
    """sum(tops) / sum(bottoms), and its 95% bootstrap interval over speakers."""
    _, group = np.unique(speakers, return_inverse=True)
    tops, bottoms = np.bincount(group, tops), np.bincount(group, bottoms)
    draws = np.random.default_rng(0).integers(len(tops), size=(2000, len(tops)))
    low, high = np.percentile(tops[draws].sum(1) / bottoms[draws].sum(1), [2.5, 97.5])
    return f"{tops.sum() / bottoms.sum():.{digits}f} ({low:.{digits}f} to {high:.{digits}f})"


def report(name: str, clips: Sequence[Recording], pairs: Sequence[Pair]) -> None:
    speakers, each = np.array([pair.speaker for pair in pairs]), np.ones(len(pairs))
    errors, lengths = np.zeros(len(pairs)), np.zeros(len(pairs))
    for index, (pair, heard) in enumerate(zip(pairs, transcribe(clips), strict=True)):
        counts = jiwer.process_words(words(pair.text), words(heard))
        errors[index] = counts.substitutions + counts.deletions + counts.insertions
        lengths[index] = len(words(pair.text).split())
        if errors[index]:
            print(f"  asked: {words(pair.text)}\n  heard: {words(heard)}")
    cosines = embed(clips) @ embed([pair.prompt for pair in pairs]).T
    own, others = cosines.diagonal(), cosines.mean(1, where=speakers[:, None] != speakers)
    print(f"{name}: {len(pairs)} pairs, {len(set(speakers))} speakers, {lengths.sum():.0f} words")
    print("  WER %, pooled:", with_interval(100 * errors, lengths, speakers, 1))
    print("  Resemblyzer cosine to the prompt:", with_interval(own, each, speakers, 3))
    print("  to other speakers' prompts:", with_interval(others, each, speakers, 3))
    print("  difference:", with_interval(own - others, each, speakers, 3))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("list", type=Path)
    parser.add_argument("corpus", type=Path, help="LibriSpeech's test-clean")
    parser.add_argument("--model", default="nano")
    parser.add_argument("--preset", choices=PRESETS, default=DEFAULT_PRESET)
    parser.add_argument("--pairs", type=int, default=50)
    parser.add_argument("--real", action="store_true", help="score the recordings, not a model")
    args = parser.parse_args()

    pairs = read_pairs(args.list, args.corpus, args.pairs)
    if args.real:
        report("Real recordings", [pair.target for pair in pairs], pairs)
        return
    tts = MaskGCT.from_pretrained(args.model)
    tts.get_ready(args.preset)
    clips, start = [], time.perf_counter()
    for seed, pair in enumerate(tqdm(pairs, "Speaking")):
        speech = tts.synthesize(
            pair.text, pair.prompt, pair.prompt_text, seed=seed, preset=args.preset
        )
        clips.append(Recording(speech.audio, speech.sample_rate))
    factor = (time.perf_counter() - start) / sum(clip.seconds for clip in clips)
    read = tts.checkpoint.tokenizer.read
    by_rule = [
        by_original_rule(Spoken(read(pair.prompt_text), pair.prompt.seconds), read(pair.text))
        for pair in pairs
    ]
    report(f"{args.model}, {args.preset}, estimated lengths", clips, pairs)
    print(f"  real-time factor, with prompt encoding: {factor:.3f}")
    true = np.array([pair.target.seconds for pair in pairs])
    for name, seconds in (("as planned", [c.seconds for c in clips]), ("by the rule", by_rule)):
        error = 100 * (np.array(seconds) / true - 1)
        print(
            f"  length {name}, error %: absolute {abs(error).mean():.1f}, mean {error.mean():+.1f}"
        )


if __name__ == "__main__":
    main()
