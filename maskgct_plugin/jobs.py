"""One of several processes that share out a list."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeVar

Item = TypeVar("Item")


@dataclass(frozen=True)
class Job:
    number: int = 1
    count: int = 1

    @classmethod
    def parse(cls, text: str) -> "Job":
        """From "2/8", the second of eight."""
        number, count = map(int, text.split("/"))
        if not 1 <= number <= count:
            raise ValueError(text)
        return cls(number, count)

    def share(self, items: Sequence[Item]) -> Sequence[Item]:
        return items[self.number - 1 :: self.count]
