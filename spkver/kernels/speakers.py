"""Vectors grouped by speaker."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from spkver.arrays import Floats, Ints, Rows, dense
from spkver.errors import InputError


def speaker_sums(rows: Rows, speakers: Sequence[str]) -> tuple[Floats, Ints]:
    """The (speakers, dim) sums of each speaker's rows, and for each row the number of its speaker."""
    _, index = np.unique(speakers, return_inverse=True)
    membership = sparse.csr_array((np.ones(len(index), rows.dtype), (index, np.arange(len(index)))))
    return dense(membership @ rows), index


def subtract_speaker_means(rows: Floats, speakers: Sequence[str]) -> tuple[Floats, Ints]:
    """Change `rows` in place, since supervectors fill much of the memory. Returns the means and their counts."""
    means, index = speaker_sums(rows, speakers)
    counts = np.bincount(index)
    if len(counts) < 2 or counts.max() < 2:
        raise InputError(
            f"{len(rows)} vectors of {len(counts)} speaker(s) cannot show how speakers vary; "
            "at least two speakers are needed, and some with several items or pieces"
        )
    means /= counts[:, None]
    for row, speaker in zip(rows, index, strict=True):
        row -= means[speaker]
    return means, counts
