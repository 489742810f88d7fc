"""S2A for the source-filter codec, whose codes are vectors that add up to a frame's envelope.

It samples the pitch, level 0, as any masked model does. Then it predicts the whole envelope,
which is quantized into all other levels at once. Sampling those one by one, with a few hours of
speech to learn from, adds noise that costs words.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional

from maskgct_plugin.models.codecs.kmeans import ResidualKMeans
from maskgct_plugin.models.config import S2AConfig
from maskgct_plugin.models.masked import Conditioning, require_finite
from maskgct_plugin.models.nano import retrieval
from maskgct_plugin.models.nano.envelopes import WIDTH, smooth
from maskgct_plugin.models.nano.matching import match_covariance, sharpen_onsets
from maskgct_plugin.models.s2a import S2A

_KEY_WIDTH = 48
_BLURS = 0.6, 0.25  # of the two retrievals that the network reads
_ENVELOPE_SPREAD = 1.8  # of an envelope around its unit's usual one
_PITCH_FRAMES = 5  # over which it is smoothed
_PITCH_BLUR_CODES = 1.0
_PITCH_LOSS_WEIGHT = 0.1
# In conversion, the student's units alone lose many words. Envelopes are relative to their
# speaker's mean, so the source's own bring those back with little of its voice.
_SOURCE_SHARE = 0.5


@dataclass(frozen=True)
class EnvelopeConditioning(Conditioning):
    guess: Tensor  # (target frames, WIDTH), which the network corrects


class EnvelopeS2A(S2A):
    def __init__(self, config: S2AConfig) -> None:
        super().__init__(config)
        width, units = config.transformer.width, config.semantic_codes
        self.quantizer = ResidualKMeans(config.predicted_levels, config.acoustic_codes, WIDTH)
        # These names are the checkpoint's keys: "shape" is the envelope, and "recall" retrieval.
        self.usual_shapes = nn.Buffer(torch.zeros(units, WIDTH))
        self.keys = nn.Buffer(torch.zeros(units, _KEY_WIDTH))  # near for units that are alike
        self.recall_gains = nn.Parameter(torch.full((len(_BLURS), WIDTH), 0.35))
        self.recall_embedding = nn.Linear(len(_BLURS) * (WIDTH + 1), width, bias=False)
        self.known_embedding = nn.Linear(WIDTH, width)
        self.shape_head = nn.Linear(width, WIDTH)

    def conditioning(
        self, semantic: Tensor, acoustic: Tensor, target: Tensor, level: int
    ) -> EnvelopeConditioning:
        with torch.autocast(semantic.device.type, enabled=False):
            usual, known = smooth(self.usual_shapes[semantic].float(), 3), acoustic[~target]
            own = self.envelopes(known) - usual[~target]
            distance = retrieval.distances(self.keys[semantic].float(), target)
            liveliness = (known[:, :1] / self.config.acoustic_codes - 0.5).abs().clamp(max=0.2) * 40
            values = torch.cat([own, liveliness], dim=1)
            retrieved = torch.stack(
                [retrieval.retrieve(distance, values, b) for b in _BLURS], dim=1
            )
        embeddings = self.condition_mlp(self.semantic_embedding(semantic))
        more = torch.zeros_like(embeddings)
        more[target] = self.recall_embedding(retrieved.flatten(1).to(self.recall_gains)).to(more)
        inputs = self.known_embedding(own.to(self.recall_gains))
        more[~target] = (inputs + self.token_embeddings[0](known[:, 0])).to(more)
        positions = torch.arange(len(embeddings), dtype=torch.float32)
        guess = usual[target] + (self.recall_gains * retrieved[..., :WIDTH]).sum(1)
        return EnvelopeConditioning(embeddings + more, positions, target.nonzero()[:, 0], 0, guess)

    def conditionings(
        self, semantic: Tensor, acoustic: Tensor, target: Tensor, level: int, lengths: list[int]
    ) -> list[Conditioning]:
        items = zip(*(rows.split(lengths) for rows in (semantic, acoustic, target)), strict=True)
        return [self.conditioning(units, codes, mask, level) for units, codes, mask in items]

    def envelopes(self, acoustic: Tensor) -> Tensor:
        """What the levels of (frames, levels) add up to."""
        return self.quantizer.decode(acoustic[:, 1:])

    def expected_envelopes(self, conditioning: EnvelopeConditioning, states: Tensor) -> Tensor:
        return conditioning.guess + _ENVELOPE_SPREAD * self.shape_head(states).float()

    def finish(
        self, semantic: Tensor, acoustic: Tensor, target: Tensor, source: Tensor | None
    ) -> None:
        """Smooth the sampled pitch, and quantize the predicted envelopes into all later levels."""
        envelopes, known = self._predict(semantic, acoustic, target), ~target
        if known.any():
            of_prompt = self._predict(semantic[known], acoustic[known], known[known])
            envelopes = match_covariance(envelopes, of_prompt, self.envelopes(acoustic[known]))
            envelopes = sharpen_onsets(envelopes)
        require_finite(envelopes, "predictions")
        if source is not None:
            envelopes = envelopes.lerp(self.envelopes(source), _SOURCE_SHARE)
        acoustic[target, 0] = steady_pitch(acoustic[:, 0])[target]
        acoustic[target, 1:] = self.quantizer.encode(envelopes)

    def losses(
        self,
        conditionings: Sequence[EnvelopeConditioning],
        pitches: Sequence[Tensor],
        envelopes: Sequence[Tensor],
    ) -> dict[str, Tensor]:
        """One pass learns both: the pitch where it is masked, and the envelope everywhere."""
        states, masked = self.run_masked(conditionings, pitches, zero_time_chance=0.25)
        expected = torch.cat(list(map(self.expected_envelopes, conditionings, states)))
        envelope_loss = (
            functional.mse_loss(expected, torch.cat(list(envelopes))) / _ENVELOPE_SPREAD**2
        )
        mask = torch.cat(masked)
        codes = torch.arange(self.config.acoustic_codes, device=expected.device)
        off = (codes - torch.cat(list(pitches))[mask, None]) / _PITCH_BLUR_CODES
        logits = self.heads[0](torch.cat(states)[mask])
        pitch_loss = functional.cross_entropy(logits, (off.square() / -2).softmax(1))
        loss = envelope_loss + _PITCH_LOSS_WEIGHT * pitch_loss
        return {"loss": loss, "shape": envelope_loss, "pitch": pitch_loss}

    def _predict(self, semantic: Tensor, acoustic: Tensor, target: Tensor) -> Tensor:
        conditioning = self.conditioning(semantic, acoustic, target, 0)
        pitch = steady_pitch(acoustic[:, 0])[target]
        (states,) = self([conditioning], [pitch], [pitch < 0], torch.zeros(1))
        return self.expected_envelopes(conditioning, states)


def steady_pitch(tokens: Tensor) -> Tensor:
    return smooth(tokens[:, None].float(), _PITCH_FRAMES)[:, 0].round().long()
