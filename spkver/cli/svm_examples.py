"""Which background examples count against a model."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from spkver.arrays import Bools
from spkver.errors import InputError
from spkver.io.lists import read_utt2spk
from spkver.keys import item_of


class Opponents:
    """All but the model's own items and, with `utt2spk`, its speaker's. That matters for cohort models."""

    def __init__(self, background_keys: Sequence[str], utt2spk: Path | None) -> None:
        self._speakers = read_utt2spk(utt2spk) if utt2spk else {}
        self._owners = np.array(self._owners_of([item_of(key) for key in background_keys]))

    def _owners_of(self, items: Sequence[str]) -> list[str]:
        return [self._speakers.get(item, item) for item in items]

    def of(self, model: str, items: Sequence[str]) -> Bools:
        usable = ~np.isin(self._owners, self._owners_of(items))
        if not usable.any():
            raise InputError(f"model '{model}': the background has no other speaker to train against")
        return usable
