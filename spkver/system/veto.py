"""The cosine, lowered where an SVM against the background objects: a back end that adapts only when it can.

An SVM beats the cosine when the background holds voices and channels like the trials', and is far worse when it does
not, since it then accepts whatever is unlike the background. So here it may lower a score, but never raise one.
"""

from collections.abc import Sequence

import numpy as np

from spkver.arrays import Bools, Floats, Ints, Rows, blocks, dense, is_filled, unit_rows
from spkver.scoring.linear import LinearScorer
from spkver.system.protocols import Pairs, Scorer
from spkver.system.vector_back_ends import Cosine, Svm

NEIGHBOURS = 5
SAMPLED_IMPOSTORS, BLOCK_ROWS = 512, 64
SVM_AT_NEIGHBOURS = -0.4  # the SVM score that counts as much as a near neighbour's cosine
LARGEST_SHARE, SPEAKERS_FOR_HALF = 0.8, 20  # of an objection, which counts for less from few speakers


def neighbour_cosine(rows: Rows, speakers: Ints) -> float:
    """How like a unit vector its nearest few other speakers usually are. `speakers` numbers them from 0."""
    order = np.argsort(speakers, kind="stable")
    starts = np.flatnonzero(np.diff(speakers[order], prepend=-1))
    sample, count = order[:: -(-len(order) // SAMPLED_IMPOSTORS)], min(NEIGHBOURS, len(starts) - 1)

    def of_block(chosen: Ints) -> Floats:
        nearest = np.maximum.reduceat(dense(rows @ rows[chosen].T)[order], starts)
        nearest[speakers[chosen], np.arange(len(chosen))] = -np.inf
        return np.asarray(np.sort(nearest, axis=0)[-count:].mean(axis=0))

    return float(np.median(np.concatenate([of_block(sample[block]) for block in blocks(len(sample), BLOCK_ROWS)])))


class Veto:
    """A model is two linear ones side by side, and the lower score counts: the cosine, and its blend with the SVM.

    The SVM is put on the cosine's scale by the background's `neighbour_cosine`: its margin, from -1 to 1, spans as much
    as there is from that cosine to 1. Only enrolment needs `impostors`, and the number of each one's speaker.
    """

    def __init__(
        self, impostors: Rows | None = None, speakers: Ints | None = None, c: float = 100, models_expected: int = 1
    ) -> None:
        if impostors is not None and speakers is not None:
            impostors, count = unit_rows(impostors), int(speakers.max()) + 1
            self._svm = Svm(impostors, c, models_expected)
            self._neighbours = neighbour_cosine(impostors, speakers) if count > 1 else 1.0
            self._share = LARGEST_SHARE * count / (count + SPEAKERS_FOR_HALF)

    def enroll(self, examples: Rows, sizes: Sequence[int], usable: Sequence[Bools] | None = None) -> Floats:
        cosines, svms = Cosine().enroll(examples, sizes), self._svm.enroll(unit_rows(examples), sizes, usable)
        slope = (1 - self._neighbours) / 2
        svms *= slope
        svms[is_filled(cosines), -1] += self._neighbours - slope * SVM_AT_NEIGHBOURS
        return np.hstack([cosines, cosines + self._share * (svms - cosines)])

    def scorer(self, models: Floats) -> Scorer:
        cosine, blend = (LinearScorer(half, unit_rows) for half in np.hsplit(models, 2))

        def lower(tests: Rows, pairs: Pairs | None = None) -> Floats:
            return np.asarray(np.minimum(cosine(tests, pairs), blend(tests, pairs)))

        return lower
