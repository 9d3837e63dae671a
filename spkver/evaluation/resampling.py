"""Intervals from resampling speakers. A speaker's trials fail together, so resampling trials would claim too much."""

import numpy as np
from scipy import sparse

from spkver.arrays import Bools, Floats, Ints, blocks
from spkver.evaluation.metrics import Costs, Curve

MOST_STEPS = 400  # corners of each resampled curve
BLOCK_CELLS = 1 << 24


class SpeakerBootstrap:
    """The same draws serve every system, so the differences of two systems' results are paired."""

    def __init__(self, model_speakers: Ints, test_speakers: Ints, labels: Bools, draws: int, seed: int) -> None:
        self._labels = labels
        speakers, numbers = np.unique(np.append(model_speakers, test_speakers), return_inverse=True)
        lower, upper = np.sort(numbers.reshape(2, -1), axis=0)
        pairs, self._pair = np.unique(lower * len(speakers) + upper, return_inverse=True)
        self._first, self._second = np.divmod(pairs, len(speakers))
        rng = np.random.default_rng(seed)
        self._times_drawn = np.empty((len(speakers), draws), np.float32)
        for draw in range(draws):
            self._times_drawn[:, draw] = np.bincount(
                rng.integers(len(speakers), size=len(speakers)), minlength=len(speakers)
            )

    def metrics(self, scores: Floats, costs: Costs) -> Floats:
        """(draws, 2): EER and minDCF, or NaN for a draw that lacks one kind of trial."""
        steps = np.unique(np.quantile(scores[self._labels], np.linspace(0, 1, MOST_STEPS), method="nearest"))
        # As in `binned_counts`: below the first step, at it, between it and the next, and so on.
        bins, size = steps.searchsorted(scores, "left") + steps.searchsorted(scores, "right"), 2 * len(steps) + 1
        counts = sparse.csr_array(
            (np.ones(len(scores), np.float32), (bins + size * ~self._labels, self._pair)), (2 * size, len(self._first))
        )
        results = []
        for block in blocks(self._times_drawn.shape[1], max(1, BLOCK_CELLS // len(self._first))):
            drawn = self._times_drawn[:, block]
            weights = drawn[self._first] * np.where((self._first == self._second)[:, None], 1, drawn[self._second])
            for targets, nontargets in (counts @ weights).T.reshape(-1, 2, size).astype(np.float64):
                curve = Curve.from_counts(targets, nontargets) if targets.any() and nontargets.any() else None
                results.append((curve.eer(), curve.min_dcf(costs)) if curve else (np.nan, np.nan))
        return np.array(results)


def interval(values: Floats) -> tuple[float, float]:
    """The central 95% of the draws that have a value."""
    known = values[~np.isnan(values)]
    low, high = np.percentile(known, [2.5, 97.5]) if len(known) else (np.nan, np.nan)
    return float(low), float(high)


def p_value(differences: Floats) -> float:
    """Two-sided: twice the share of draws on the rarer side of zero."""
    known = differences[~np.isnan(differences)]
    return min(1.0, 2 * (1 + min(int((known <= 0).sum()), int((known >= 0).sum()))) / (1 + len(known)))
