"""Which lengths and speaking rates are refused, and which are warned of."""

import numbers

from maskgct_plugin.audio.output import MAX_SECONDS
from maskgct_plugin.audio.units import frames_to_samples, frames_to_seconds, seconds_to_samples
from maskgct_plugin.errors import MaskGCTError, warn

SLOWEST, FASTEST = 0.25, 4  # speeds
_PLAUSIBLE_PHONES_PER_SECOND = 4.0, 20.0  # read speech has about 10
_SHORT_PROMPT_SECONDS = 1.0


def check_duration(duration: object) -> None:
    valid = isinstance(duration, numbers.Real) and 0 < float(duration) <= MAX_SECONDS
    if duration is not None and not valid:
        raise MaskGCTError(
            f"the duration must be a positive number of seconds, "
            f"at most {MAX_SECONDS:,}, not {duration!r}"
        )


def check_speed(speed: object, duration: object = None) -> None:
    if not (isinstance(speed, numbers.Real) and SLOWEST <= float(speed) <= FASTEST):
        raise MaskGCTError(f"the speed must be from {SLOWEST} to {FASTEST}, not {speed!r}")
    if speed != 1 and duration is not None:
        raise MaskGCTError("give a duration or a speed, not both")


def check_pace(phones: int, seconds: float) -> None:
    """Refuse a length that has no frame for each phone, and warn of an unlikely one."""
    if seconds_to_samples(seconds) < frames_to_samples(phones):
        raise MaskGCTError(
            f"{seconds:g} s is too short for this text: its {phones} phones need "
            f"at least {frames_to_seconds(phones):g} s, and about five times that"
        )
    _check_rate(phones, seconds, "the speech", "words may be lost")


def check_prompt(phones: int, seconds: float) -> None:
    """Warn of a prompt that is too short, or that its transcript cannot be true of."""
    if seconds < _SHORT_PROMPT_SECONDS:
        warn(f"the prompt lasts only {seconds:.2f} s; 3 to 10 s carry a voice best")
    else:
        _check_rate(phones, seconds, "the prompt", "is its transcript right?")


def is_plausible(phones: int, seconds: float) -> bool:
    slowest, fastest = _PLAUSIBLE_PHONES_PER_SECOND
    # A word or two may fairly sit in a second of silence.
    return slowest * (seconds - 1) <= phones <= fastest * seconds


def _check_rate(phones: int, seconds: float, what: str, hint: str) -> None:
    rate, (slowest, fastest) = phones / seconds, _PLAUSIBLE_PHONES_PER_SECOND
    if not is_plausible(phones, seconds):
        warn(
            f"{what} has {rate:.1f} phones a second, where {slowest:g} to {fastest:g} "
            f"is plausible; {hint}"
        )
