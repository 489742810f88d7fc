"""When each word of a transcript is said, by a CTC recogniser of letters."""

import difflib
import itertools
import unicodedata
from collections.abc import Callable, Iterable, Sequence

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional

from maskgct_plugin.audio.units import FEATURE_SAMPLE_RATE, FRAME_RATE, frames_to_samples
from maskgct_plugin.errors import MaskGCTError
from maskgct_plugin.runtime.pretrained import load_recogniser, quietly

_HOP = FEATURE_SAMPLE_RATE // FRAME_RATE
_WINDOW_FRAMES, _MARGIN_FRAMES = 1000, 25
_GRAM = 12  # letters that a transcript and what was heard must share for an anchor
_STRETCH_LETTERS = 400  # between the anchors that are used
_MOST_CELLS = 4e8  # frames times letters in one stretch
_LEAST_HEARD = 0.5  # of the transcript's letters


class WordAligner:
    def __init__(self, name: str, device: torch.device) -> None:
        from transformers import AutoModelForCTC

        self._model, self._processor = load_recogniser(AutoModelForCTC, name, device)
        if getattr(self._model.config, "inputs_to_logits_ratio", None) != _HOP:
            raise MaskGCTError(f"the aligner {name} is not a wav2vec 2.0 of 50 frames a second")
        tokenizer, self._name = self._processor.tokenizer, name
        self._blank, self._gap = tokenizer.pad_token_id, tokenizer.word_delimiter_token_id
        self._letters = {k.casefold(): v for k, v in tokenizer.get_vocab().items() if len(k) == 1}

    @torch.inference_mode()
    def align(
        self, wave: NDArray, words: Sequence[str], counted: Callable[[range], Iterable[int]] = iter
    ) -> list[tuple[int, int]]:
        """For a wave at 16 kHz: each word's first frame, and the frame after its last."""
        from torchaudio.functional import forced_align

        spelt = list(map(self._spell, words))
        letters = [letter for word in spelt for letter in word]
        scores = self._scores(wave, counted)
        frames: list[int] = []
        lasts: list[int] = []
        heard = 0
        for (start, first), (end, last) in itertools.pairwise(self._anchors(scores, letters)):
            wanted = letters[first:last]
            repeats = sum(one == other for one, other in itertools.pairwise(wanted))
            if len(wanted) + repeats > end - start or len(wanted) * (end - start) > _MOST_CELLS:
                raise MaskGCTError(self._mismatch(start))
            (path,), _ = forced_align(
                scores[None, start:end], torch.tensor([wanted]), blank=self._blank
            )
            starts, ends, _ = _runs(path.numpy(), self._blank)
            frames += (start + starts).tolist()
            lasts += (start + ends).tolist()
            heard += int((scores[start + starts].argmax(1) == torch.tensor(wanted)).sum())
        if heard < _LEAST_HEARD * len(letters):
            raise MaskGCTError(self._mismatch(0))
        edges = itertools.pairwise(itertools.accumulate(map(len, spelt), initial=0))
        return [(frames[first], lasts[last - 1]) for first, last in edges]

    @torch.inference_mode()
    def judge(self, wave: NDArray, text: str) -> tuple[float, bool]:
        """The log likelihood that the wave says `text`, and whether that is what is heard."""
        scores, letters = self._scores(wave, iter), self._spell(text)
        sizes = torch.tensor([len(scores)]), torch.tensor([len(letters)])
        loss = functional.ctc_loss(
            scores[:, None], torch.tensor([letters]), *sizes, self._blank, "sum"
        )
        return -float(loss), _runs(scores.argmax(1).numpy(), self._blank)[2].tolist() == letters

    def _mismatch(self, frame: int) -> str:
        where = f" from {frame / FRAME_RATE:.0f} s on" if frame else ""
        return f"the recording does not say its transcript{where}, as far as {self._name} can hear"

    def _spell(self, word: str) -> list[int]:
        """A letter that the recogniser lacks loses its accent, or is passed over."""
        plain = (
            c if c in self._letters else unicodedata.normalize("NFD", c)[0] for c in word.casefold()
        )
        if not (spelt := [self._letters[c] for c in plain if c.isalnum() and c in self._letters]):
            raise MaskGCTError(
                f"{self._name} cannot spell {word!r}: write it out, or see --aligner"
            )
        return spelt

    def _scores(self, wave: NDArray, counted: Callable[[range], Iterable[int]]) -> Tensor:
        """Log probabilities (frames, letters), from windows that overlap."""
        frames, parts = len(wave) // _HOP, []
        padded = np.pad(wave, frames_to_samples(_MARGIN_FRAMES, FEATURE_SAMPLE_RATE))
        for start in counted(range(0, max(frames, 1), _WINDOW_FRAMES)):
            window = padded[start * _HOP : (start + _WINDOW_FRAMES + 2 * _MARGIN_FRAMES) * _HOP]
            inputs = self._processor(window, sampling_rate=FEATURE_SAMPLE_RATE, return_tensors="pt")
            with quietly():
                (logits,) = self._model(**inputs.to(self._model.device)).logits
            parts.append(logits[_MARGIN_FRAMES:][:_WINDOW_FRAMES].log_softmax(1).cpu())
        scores = torch.cat(parts)[:frames]
        # Gaps between words count as blanks, so scripts with none align alike.
        if self._gap is not None:
            scores[:, self._blank] = torch.logaddexp(scores[:, self._blank], scores[:, self._gap])
            scores[:, self._gap] = scores.min()
        return scores

    def _anchors(self, scores: Tensor, letters: Sequence[int]) -> list[tuple[int, int]]:
        """(frame, letter) pairs that are sure, so that the work grows with the length alone."""
        starts, _, heard = _runs(scores.argmax(1).numpy(), self._blank)
        said, written = (
            [tuple(row[at : at + _GRAM]) for at in range(len(row) - _GRAM + 1)]
            for row in (heard.tolist(), letters)
        )
        anchors = [(0, 0)]
        for block in difflib.SequenceMatcher(None, said, written).get_matching_blocks():
            for offset in range(_GRAM, block.size):
                if block.b + offset >= anchors[-1][1] + _STRETCH_LETTERS:
                    anchors.append((int(starts[block.a + offset]), block.b + offset))
        return [*anchors, (len(scores), len(letters))]


def _runs(path: NDArray, blank: int) -> tuple[NDArray, NDArray, NDArray]:
    """Of each letter of a CTC path: its first frame, the frame after its last, and itself."""
    edges = np.flatnonzero(np.diff(path, prepend=-1, append=-1))
    starts, ends = edges[:-1], edges[1:]
    kept = path[starts] != blank
    return starts[kept], ends[kept], path[starts[kept]]
