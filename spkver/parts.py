"""One job's share of a list."""

import re
from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple, TypeVar

from spkver.errors import InputError

Item = TypeVar("Item")


class Part(NamedTuple):
    """Job `number` of `total`. Shares are consecutive, so the jobs' outputs join in the order of a single job's."""

    number: int = 1
    total: int = 1

    @classmethod
    def parse(cls, text: str) -> "Part":
        match = re.fullmatch(r"(\d+)/(\d+)", text)
        if not match or not 1 <= int(match[1]) <= int(match[2]):
            raise InputError(f"'{text}' is not a part; write J/N with J from 1 to N, as in 2/7")
        return cls(int(match[1]), int(match[2]))

    def stretch(self, length: int) -> slice:
        """This job's run of neighbouring rows, in a list of that length."""
        return slice((self.number - 1) * length // self.total, self.number * length // self.total)

    def of(self, items: Sequence[Item], sizes: Sequence[float] | None = None) -> list[Item]:
        """The items whose middles fall in this share of the summed sizes. A share may be empty."""
        if sizes is None or not any(sizes):
            sizes = [1] * len(items)
        ends = list(accumulate(sizes))
        return [
            item
            for item, size, end in zip(items, sizes, ends, strict=True)
            if min(int((end - size / 2) * self.total / ends[-1]) + 1, self.total) == self.number
        ]
