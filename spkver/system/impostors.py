"""Which background examples count against a model."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from spkver.arrays import Bools, Rows, is_filled
from spkver.errors import InputError
from spkver.io.lists import read_ids, read_utt2spk
from spkver.io.vectors import VectorArchive
from spkver.keys import is_copy, item_of
from spkver.system.vector_maps import ALIGNED_DIMS


def read_impostors(vectors: VectorArchive, background: Path) -> tuple[list[str], Rows]:
    """The keys and vectors that SVMs are trained against.

    Copies through other channels are left out: against clean enrolments, they would teach an SVM the channel.
    """
    keys = vectors.examples(read_ids(background), background, variants=True)
    keys = vectors.spread([key for key in keys if not is_copy(key)])
    rows = vectors.rows(keys)
    if not (filled := is_filled(rows)).all():
        keys, rows = [key for key, kept in zip(keys, filled, strict=True) if kept], rows[filled]
    if not keys:
        raise InputError(f"{background}: all its items are empty")
    # The Z of the alignment paper's eq. 22. It goes by an item's role, so a cohort model keeps its aligned part.
    linear_dims = vectors.dim - vectors.origin.get(ALIGNED_DIMS, 0)
    if isinstance(rows, np.ndarray):
        rows[:, linear_dims:] = 0
    else:
        rows.data[rows.indices >= linear_dims] = 0
        rows.eliminate_zeros()
    return keys, rows


class OtherSpeakers:
    """Marks all impostors but a model's own items and, with `utt2spk`, its speaker's. Cohort models need that."""

    def __init__(self, impostor_keys: Sequence[str], utt2spk: Path | None) -> None:
        self._speakers = read_utt2spk(utt2spk) if utt2spk else {}
        names, self.owners = np.unique([self._owner(item_of(key)) for key in impostor_keys], return_inverse=True)
        self._numbers = {name: number for number, name in enumerate(names.tolist())}

    def _owner(self, item: str) -> str:
        return self._speakers.get(item, item)

    def of(self, model: str, items: Sequence[str]) -> Bools:
        usable = np.ones(len(self.owners), bool)
        for number in {self._numbers.get(self._owner(item), -1) for item in items}:
            usable &= self.owners != number
        if not usable.any():
            raise InputError(f"model '{model}': the background has no other speaker to train against")
        return usable
