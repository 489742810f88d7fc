"""Phonemize the transcripts and time each phone; write the token list and the timing model.

LibriSpeech's transcripts have no punctuation, so the marks are restored from the pauses.
"""

import argparse
import json
import logging
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import PoissonRegressor

from maskgct_plugin.choices import DEFAULT_LANGUAGE
from maskgct_plugin.errors import MaskGCTError
from maskgct_plugin.espnet.alignment import align
from maskgct_plugin.espnet.bin import run
from maskgct_plugin.espnet.dump import Dump
from maskgct_plugin.espnet.tables import read_table, write_table
from maskgct_plugin.files import write_text
from maskgct_plugin.text.symbols import GAP, is_phone
from maskgct_plugin.text.timing import Timing, traits
from maskgct_plugin.text.tokenizer import read_aloud

log = logging.getLogger(__name__)

_COMMA_FRAMES, _FULL_STOP_FRAMES = 9, 28
_LEAST_TRAIT_COUNT = 25


@dataclass(frozen=True)
class Timed:
    symbols: list[str]
    frames: NDArray  # of each symbol
    centres: NDArray


def _between_gaps(utterance: str, text: str) -> list[str]:
    """The phones, with one gap at each end and wherever there was a gap or a mark."""
    symbols = [GAP]
    for symbol in [*read_aloud(text, DEFAULT_LANGUAGE, f"text of {utterance}")[1], GAP]:
        if is_phone(symbol) or symbols[-1] != GAP:
            symbols.append(symbol if is_phone(symbol) else GAP)
    return symbols


def _punctuate(symbols: Sequence[str], frames: NDArray) -> Timed:
    marked = [
        "." if length >= _FULL_STOP_FRAMES else "," if length >= _COMMA_FRAMES else GAP
        for length in frames
    ]
    marked = [mark if s == GAP else s for s, mark in zip(symbols, marked, strict=True)]
    return Timed([*marked[1:-1], "."], frames[1:], (frames.cumsum() - frames / 2)[1:])


def _fit_timing(utterances: Sequence[Timed]) -> Timing:
    rows = [row for utterance in utterances for row in traits(utterance.symbols)]
    counts = Counter(trait for row in rows for trait in row)
    vectorizer = DictVectorizer()
    design = vectorizer.fit_transform(
        {trait: 1 for trait in row if counts[trait] >= _LEAST_TRAIT_COUNT} for row in rows
    )
    frames = np.concatenate([utterance.frames for utterance in utterances])
    fit = PoissonRegressor(alpha=30 / len(rows), max_iter=300).fit(design, frames)
    factors = dict(zip(vectorizer.feature_names_, fit.coef_.round(3).tolist(), strict=True))
    return Timing(log_frames=round(fit.intercept_, 3), log_factors=factors)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--dump", type=Path, required=True)
    parser.add_argument("--out", type=Path, required=True)
    args = parser.parse_args()

    dumps = {name: Dump(args.dump / name) for name in ("train", "dev")}
    symbols, semantic = {}, {}
    for name, dump in dumps.items():
        for utterance, text in read_table(args.data / name / "text").items():
            key = name, utterance
            symbols[key] = _between_gaps(utterance, text)
            semantic[key] = np.load(dump.path("semantic", utterance))
            if len(semantic[key]) < len(symbols[key]):
                raise MaskGCTError(f"{utterance} is too short to hold its transcript")

    phones = sorted({s for row in symbols.values() for s in row if is_phone(s)})
    ids = {token: index for index, token in enumerate([GAP, ",", ".", *phones])}
    rows = [np.array([ids[s] for s in row]) for row in symbols.values()]
    lengths = align(rows, list(semantic.values()), ids[GAP])
    timed = {key: _punctuate(symbols[key], n) for key, n in zip(symbols, lengths, strict=True)}

    for name, dump in dumps.items():
        part = {utterance: t for (its_set, utterance), t in timed.items() if its_set == name}
        tables = {
            "phones": {u: " ".join(str(ids[s]) for s in t.symbols) for u, t in part.items()},
            "phone_frames": {u: " ".join(f"{c:.1f}" for c in t.centres) for u, t in part.items()},
            "semantic": {u: str(dump.path("semantic", u)) for u in part},
            "shape": {u: str(len(semantic[name, u])) for u in part},
        }
        for table, values in tables.items():
            write_table(dump.folder / "t2s" / table, values)
    timing = _fit_timing([t for (name, _), t in timed.items() if name == "train"])
    write_text(args.out / "tokens.txt", "".join(f"{token}\n" for token in ids))
    write_text(args.out / "timing.json", json.dumps(timing.model_dump(), ensure_ascii=False))
    log.info("%d tokens, %d timing factors", len(ids), len(timing.log_factors))


if __name__ == "__main__":
    run(main)
