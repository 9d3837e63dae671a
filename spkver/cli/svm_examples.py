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
        names, self._owners = np.unique([self._owner(item_of(key)) for key in background_keys], return_inverse=True)
        self._numbers = {name: number for number, name in enumerate(names.tolist())}

    def _owner(self, item: str) -> str:
        return self._speakers.get(item, item)

    def of(self, model: str, items: Sequence[str]) -> Bools:
        usable = ~np.isin(self._owners, [self._numbers.get(self._owner(item), -1) for item in items])
        if not usable.any():
            raise InputError(f"model '{model}': the background has no other speaker to train against")
        return usable
