"""A wav2vec 2.0 model's CTC scores for the letters of a recording."""

import unicodedata
from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional

from maskgct_plugin.audio.units import FEATURE_SAMPLE_RATE, FRAME_RATE, frames_to_samples
from maskgct_plugin.errors import MaskGCTError
from maskgct_plugin.pretrained.loading import load_model, quietly
from maskgct_plugin.text.symbols import UNSPACED

_HOP = FEATURE_SAMPLE_RATE // FRAME_RATE
_WINDOW_FRAMES, _MARGIN_FRAMES = 1000, 25

Counted = Callable[[range], Iterable[int]]


@dataclass(frozen=True)
class Letter:
    """Of the greedy transcript."""

    text: str
    start: int  # its first frame
    end: int  # the frame after its last
    word: int  # the same for the letters of one word


class CtcModel:
    def __init__(self, name: str, device: torch.device) -> None:
        from transformers import AutoModelForCTC

        self._model, self._processor = load_model(AutoModelForCTC, name, device)
        if getattr(self._model.config, "inputs_to_logits_ratio", None) != _HOP:
            raise MaskGCTError(f"the aligner {name} is not a wav2vec 2.0 of 50 frames a second")
        tokenizer, self.name = self._processor.tokenizer, name
        self.blank, self._gap = tokenizer.pad_token_id, tokenizer.word_delimiter_token_id
        vocabulary = tokenizer.get_vocab().items()
        self.ids = {
            k.casefold(): v for k, v in vocabulary if len(k.casefold()) == 1 and k.isalnum()
        }
        self._letters = {index: letter for letter, index in self.ids.items()}

    def spell(self, word: str) -> str:
        """A letter that the model lacks loses its accent, or is passed over."""
        plain = (
            c if c in self.ids else unicodedata.normalize("NFD", c)[0] for c in word.casefold()
        )
        if not (letters := "".join(c for c in plain if c in self.ids)):
            raise MaskGCTError(f"{self.name} cannot spell {word!r}: write it out, or see --aligner")
        return letters

    @torch.inference_mode()
    def transcribe(
        self, wave: NDArray, with_progress: Counted = iter
    ) -> tuple[Tensor, list[Letter]]:
        """For a wave at 16 kHz: log probabilities (frames, tokens), and the greedy transcript."""
        frames, parts = len(wave) // _HOP, []
        padded = np.pad(wave, frames_to_samples(_MARGIN_FRAMES, FEATURE_SAMPLE_RATE))
        for start in with_progress(range(0, max(frames, 1), _WINDOW_FRAMES)):
            window = padded[start * _HOP : (start + _WINDOW_FRAMES + 2 * _MARGIN_FRAMES) * _HOP]
            inputs = self._processor(window, sampling_rate=FEATURE_SAMPLE_RATE, return_tensors="pt")
            with quietly():
                (logits,) = self._model(**inputs.to(self._model.device)).logits
            parts.append(logits[_MARGIN_FRAMES:][:_WINDOW_FRAMES].log_softmax(1).cpu())
        scores = torch.cat(parts)[:frames]
        letters, word = [], 0
        for first, end, token in runs(scores.argmax(1).numpy(), self.blank):
            text = self._letters.get(token, "")
            word += token == self._gap or bool(UNSPACED.match(text))
            letters += [Letter(text, first, end, word)] * bool(text)
        # Gaps between words and apostrophes count as blanks, so all scripts align alike.
        others = [token for token in range(scores.shape[1]) if token not in self._letters]
        blank = scores[:, others].logsumexp(1)
        scores[:, others] = -1e4
        scores[:, self.blank] = blank
        return scores, letters

    @torch.inference_mode()
    def score(self, wave: NDArray, letters: str) -> tuple[float, str]:
        """The log likelihood that the wave says these letters, and the letters that are heard."""
        scores, recognised = self.transcribe(wave)
        targets = torch.tensor([[self.ids[letter] for letter in letters]])
        sizes = torch.tensor([len(scores)]), torch.tensor([len(letters)])
        loss = functional.ctc_loss(scores[:, None], targets, *sizes, self.blank, "sum")
        return -float(loss), "".join(letter.text for letter in recognised)


def runs(path: NDArray, blank: int) -> list[tuple[int, int, int]]:
    """Of each token of a CTC path: its first frame, the frame after its last, and itself."""
    edges = np.flatnonzero(np.diff(path, prepend=-1, append=-1))
    starts, ends = edges[:-1], edges[1:]
    kept = path[starts] != blank
    return list(zip(*(row[kept].tolist() for row in (starts, ends, path[starts])), strict=True))
