"""Give predicted envelopes the contrasts of the prompt's voice.

A prediction is an average, flatter than real speech and like nobody's. How the prompt's real
envelopes differ from their own prediction shows what to put back, whatever the new words are.
"""

import torch
from torch import Tensor
from torch.nn import functional

from maskgct_plugin.models.nano.envelopes import WIDTH, by_step, smooth

_RIDGE = 0.3  # variance in every direction, so that a short prompt changes little
_ONSET_GAIN, _ONSET_STEPS = 0.6, 7


def match_covariance(envelopes: Tensor, found: Tensor, wanted: Tensor) -> Tensor:
    """`envelopes` (frames, WIDTH), moved as would make `found` like `wanted`, of the same words."""
    (voicing, envelope), (voiced, goal) = by_step(envelopes), by_step(wanted)
    if not (is_voiced := voiced > 0.5).any():
        return envelopes
    source, goal = by_step(found)[1][is_voiced], goal[is_voiced]
    moved = (envelope - source.mean(0)) @ _transport(source, goal) + goal.mean(0)
    return _changed(envelopes, voicing.clamp(0, 1)[:, None] * (moved - envelope))


def sharpen_onsets(envelopes: Tensor) -> Tensor:
    envelope = by_step(envelopes)[1]
    return _changed(envelopes, _ONSET_GAIN * (envelope - smooth(envelope, _ONSET_STEPS)))


def _changed(envelopes: Tensor, of_envelope: Tensor) -> Tensor:
    return envelopes + functional.pad(of_envelope, (1, 0)).reshape(-1, WIDTH)


def _transport(source: Tensor, goal: Tensor) -> Tensor:
    """The linear map that gives `source` the covariance of `goal`, and moves it least (Monge's)."""
    ridge = _RIDGE * torch.eye(source.shape[1], device=source.device)
    before, after = (rows.T.cov(correction=0) + ridge for rows in (source, goal))
    root, inverse = _power(before, 0.5), _power(before, -0.5)
    return inverse @ _power(root @ after @ root, 0.5) @ inverse


def _power(matrix: Tensor, exponent: float) -> Tensor:
    # The solver fails on a NaN, which is reported by name where it reaches the envelopes.
    values, axes = torch.linalg.eigh(matrix.cpu().double().nan_to_num(0, 0, 0))
    return (axes * values.clamp(min=1e-6) ** exponent @ axes.T).float().to(matrix.device)
