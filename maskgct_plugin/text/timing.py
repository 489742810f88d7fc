"""How long each symbol lasts at an ordinary pace, for a model with timed phones."""

import math
from collections.abc import Sequence
from itertools import groupby

from maskgct_plugin.settings import Settings
from maskgct_plugin.text.symbols import GAP, MARKS, is_phone


class Timing(Settings):
    """A log-linear model: each trait of a symbol multiplies its length by a factor."""

    log_frames: float
    log_factors: dict[str, float]

    def frames(self, symbols: Sequence[str]) -> list[float]:
        return [
            math.exp(self.log_frames + sum(self.log_factors.get(trait, 0) for trait in its_traits))
            for its_traits in traits(symbols)
        ]


def traits(symbols: Sequence[str]) -> list[list[str]]:
    """For each symbol: what it is, its neighbours, its place in its word and before a pause."""
    found: list[list[str]] = []
    for in_word, group in groupby(symbols, is_phone):
        word = list(group)
        end = len(found) + len(word)
        before_pause = end == len(symbols) or symbols[end] in MARKS
        for index, symbol in enumerate(word):
            here = len(found)
            previous = symbols[here - 1] if here else "."
            following = symbols[here + 1] if here + 1 < len(symbols) else "."
            found.append([symbol])
            if in_word or symbol == GAP:
                found[-1] += [f"{symbol} after {previous}", f"{symbol} before {following}"]
            if in_word:
                found[-1] += [
                    f"{index} of {''.join(word)}",
                    f"word of {min(len(word), 10)}",
                    f"{min(len(word) - index, 5)} to {'pause' if before_pause else 'gap'}",
                ]
    return found
