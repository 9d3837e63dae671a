"""From phone times to the place and degree of each frame."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from spkver.arrays import Ints
from spkver.features.articulation import DEGREES, FILTER_BANK

FLAPPING_PHONES = ("T", "D")
LONGEST_FLAP = 0.045  # seconds


class Phone(NamedTuple):
    start: float
    duration: float
    name: str


def frame_labels(phones: Sequence[Phone], table: Mapping[str, tuple[int, int]], frames: int) -> Ints:
    """(frames, 2), with -1 where no phone is known. ARPAbet has no flap, so a short T or D between vowels is one."""
    labels = np.full((frames, 2), -1, np.int8)
    is_vocalic = [phone.name in ("R", "ER") or DEGREES[table[phone.name][1]] == "vowel" for phone in phones]
    for index, (start, duration, name) in enumerate(phones):
        place, degree = table[name]
        between_vowels = 0 < index < len(phones) - 1 and is_vocalic[index - 1] and is_vocalic[index + 1]
        if name in FLAPPING_PHONES and duration <= LONGEST_FLAP and between_vowels:
            degree = DEGREES.index("flap")
        first, last = (round(time * 1000 / FILTER_BANK.frame_shift) for time in (start, start + duration))
        labels[first:last] = place, degree
    return labels
