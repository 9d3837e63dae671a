"""Intervals from resampling speakers. A speaker's trials fail together, so resampling trials would claim too much."""

import numpy as np

from spkver.arrays import Bools, Floats, Ints, Rows, blocks
from spkver.evaluation.metrics import Costs, Curve, equal_error_rates
from spkver.scoring.evidence import NO_EVIDENCE

MOST_STEPS = 400  # target scores at which a resampled curve may turn
DRAWS_AT_ONCE = 50
MARGIN = 1.5


class SpeakerBootstrap:
    """The same draws serve every system, so the differences of two systems' results are paired.

    A trial counts by the product of the times that its two speakers were drawn, or by one if they are the same.
    """

    def __init__(self, model_speakers: Ints, test_speakers: Ints, labels: Bools, draws: int, seed: int) -> None:
        self._labels = labels
        numbers = np.cumsum(np.bincount(np.append(model_speakers, test_speakers)) > 0) - 1
        count = int(numbers[-1]) + 1
        # The partner in a trial of one speaker is a further speaker, who is always drawn once.
        first, second = np.minimum(model_speakers, test_speakers), np.maximum(model_speakers, test_speakers)
        first, second = numbers[first], np.where(first == second, count, numbers[second])
        self._pairs, self._speakers = first * (count + 1) + second, count + 1
        rng = np.random.default_rng(seed)
        self._times_drawn = []
        for block in blocks(draws, DRAWS_AT_ONCE):
            times = np.ones((block.stop - block.start, count + 1), np.uint8)
            for draw in times:
                draw[:count] = np.bincount(rng.integers(count, size=count), minlength=count)
            self._times_drawn.append(times.T.copy())
        trials = [_counts(first[kind], second[kind], (count + 1, count + 1)) for kind in (labels, ~labels)]
        self._totals = [
            np.array([(kind @ drawn.astype(np.float32) * drawn).sum(axis=0, dtype=np.float64) for kind in trials])
            for drawn in self._times_drawn
        ]

    def metrics(self, scores: Floats, *points: Costs) -> Floats:
        """(draws, 1 + points): EER and each minDCF, or NaN for a draw that lacks one kind of trial.

        Most nontargets score far under any threshold that matters, and weighting them is nearly all the work. So the
        curves start at a floor, which is lowered until no draw could have its EER or a minimum below it.
        """
        curve = Curve.from_scores(scores, self._labels)
        figures = np.array([[curve.eer(), *map(curve.min_dcf, points)]])
        # No threshold with more false alarms than a figure times this can give that figure.
        alarms_per_unit = np.array([0.01, *(1 / costs.dcf(0, 1) for costs in points)])
        nontargets, has_evidence = np.sort(scores[~self._labels]), scores != NO_EVIDENCE
        kept = MARGIN * (figures * alarms_per_unit).max() * len(nontargets) + 1000
        while kept < len(nontargets):
            figures, alarms = self._from_floor(scores, has_evidence & (scores >= nontargets[-int(kept)]), points)
            if not (figures * alarms_per_unit >= alarms[:, None]).any():
                return figures
            kept *= 2
        return self._from_floor(scores, has_evidence, points)[0]

    def _from_floor(self, scores: Floats, above: Bools, points: tuple[Costs, ...]) -> tuple[Floats, Floats]:
        """Each draw's figures if only the trials `above` can be accepted, and its highest false-alarm rate then."""
        scores, labels = scores[above], self._labels[above]
        steps = np.sort(scores[labels])
        if len(steps) > MOST_STEPS:  # closest together at low miss rates, where good systems work
            steps = steps[(np.linspace(0, 1, MOST_STEPS) ** 2 * (len(steps) - 1)).astype(int)]
        steps = np.unique(steps)
        # Bins lie below the first step, at it, between it and the next, and so on. The last stays empty.
        bins, size = steps.searchsorted(scores, "left") + steps.searchsorted(scores, "right"), 2 * len(steps) + 2
        pairs, pair = np.unique(self._pairs[above], return_inverse=True)
        first, second = np.divmod(pairs, self._speakers)
        counts = _counts(bins + size * ~labels, pair, (2 * size, len(pairs))).tocsc()
        figures, most_alarms = [], []
        for drawn, totals in zip(self._times_drawn, self._totals, strict=True):
            weights = np.multiply(drawn.take(first, axis=0), drawn.take(second, axis=0), dtype=np.float32)
            binned = (counts @ weights).reshape(2, size, -1)
            accepted = np.cumsum(binned[:, ::-1], axis=1, dtype=np.float64)[:, ::-1]
            hits, alarms = accepted / np.where(totals.all(axis=0), totals, np.nan)[:, None]
            miss = 1 - hits
            minima = [costs.dcf(miss, alarms).min(axis=0) for costs in points]
            figures.append(np.column_stack([equal_error_rates(miss, alarms), *minima]))
            most_alarms.append(alarms[0])
        return np.vstack(figures), np.concatenate(most_alarms)


def _counts(rows: Ints, columns: Ints, shape: tuple[int, int]) -> Rows:
    from scipy import sparse

    return sparse.csr_array((np.ones(len(rows), np.float32), (rows, columns)), shape)


def interval(values: Floats) -> tuple[float, float]:
    """The central 95% of the draws that have a value."""
    known = values[~np.isnan(values)]
    low, high = np.percentile(known, [2.5, 97.5]) if len(known) else (np.nan, np.nan)
    return float(low), float(high)


def p_value(differences: Floats) -> float:
    """Two-sided: twice the share of draws on the rarer side of zero."""
    known = differences[~np.isnan(differences)]
    return min(1.0, 2 * (1 + min(int((known <= 0).sum()), int((known >= 0).sum()))) / (1 + len(known)))
