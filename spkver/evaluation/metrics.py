"""Error rates and costs of target and nontarget scores.

A trial is accepted if its score is at or above the threshold. One that scores NO_EVIDENCE is never accepted.
"""

from bisect import bisect_left
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from spkver.arrays import Bools, Floats, blocks
from spkver.scoring.evidence import NO_EVIDENCE

BLOCK = 1 << 16  # trials or corners at a time, so that long lists need no large temporaries


@dataclass(frozen=True)
class Costs:
    """An operating point. The defaults are those of NIST 2001."""

    p_target: float = 0.01
    c_miss: float = 10
    c_fa: float = 1

    def __str__(self) -> str:
        return f"P_target {self.p_target:g}, C_miss {self.c_miss:g}, C_fa {self.c_fa:g}"

    def dcf(self, miss: Floats | float, false_alarm: Floats | float) -> Floats:
        """Not normalised."""
        return np.asarray(self.c_miss * self.p_target * miss + self.c_fa * (1 - self.p_target) * false_alarm)

    @property
    def default_dcf(self) -> float:
        """The cost of rejecting or of accepting every trial, whichever is less. A normalised DCF is divided by it."""
        return float(min(self.dcf(1, 0), self.dcf(0, 1)))

    @property
    def decimals(self) -> int:
        """Enough to print a DCF that is not normalised."""
        return max(4, 3 - int(np.floor(np.log10(self.default_dcf) + 1e-9)))

    @property
    def threshold(self) -> float:
        """Where a log-likelihood ratio is best cut."""
        return float(np.log(self.c_fa * (1 - self.p_target) / (self.c_miss * self.p_target)))


NAMED_COSTS = {
    "sre01": (Costs(),),
    "sre08": (Costs(),),
    "sre10": (Costs(0.001, 1, 1),),
    "sre16": (Costs(0.01, 1, 1), Costs(0.005, 1, 1)),
    "sre19-cts": (Costs(0.01, 1, 1), Costs(0.005, 1, 1)),
    "sre19-av": (Costs(0.05, 1, 1),),
    "sre21": (Costs(0.01, 1, 1), Costs(0.05, 1, 1)),
    "voxsrc": (Costs(0.05, 1, 1),),
}


class Curve(NamedTuple):
    """The corners of the DET curve, from the lowest threshold to the highest. Tied scores move together."""

    miss: Floats
    false_alarm: Floats

    @classmethod
    def from_scores(cls, scores: Floats, labels: Bools) -> "Curve":
        return SortedScores(scores, labels).curve()

    def eer(self) -> float:
        return float(equal_error_rates(self.miss[:, None], self.false_alarm[:, None])[0])

    def min_dcf(self, costs: Costs) -> float:
        parts = blocks(len(self.miss), BLOCK)
        return min(float(costs.dcf(self.miss[part], self.false_alarm[part]).min()) for part in parts)


def equal_error_rates(miss: Floats, false_alarm: Floats) -> Floats:
    """In percent, for (corners, curves): where the straight lines between the corners cross miss = false alarm.

    Where so many trials lack evidence that the curve starts past the crossing, it is the lowest miss rate.
    """
    after = (miss < false_alarm).sum(axis=0)
    ends = np.stack([np.maximum(after - 1, 0), after]), np.arange(miss.shape[1])
    misses, gaps = miss[ends], miss[ends] - false_alarm[ends]
    along = np.divide(gaps[0], gaps[0] - gaps[1], out=np.zeros(len(after)), where=after > 0)
    rates: Floats = 100 * (misses[0] + along * (misses[1] - misses[0]))
    return rates


class SortedScores:
    """The scores of each kind of trial in rising order, without those that have no evidence."""

    def __init__(self, scores: Floats, labels: Bools) -> None:
        has_evidence = scores != NO_EVIDENCE
        self.targets, self.nontargets = scores[labels & has_evidence], scores[~labels & has_evidence]
        self.targets.sort()
        self.nontargets.sort()
        self.target_count = int(np.count_nonzero(labels))
        self.nontarget_count = len(labels) - self.target_count

    def errors(self, threshold: float) -> tuple[float, float]:
        """The shares of misses and of false alarms; NaN for a kind of trial that is absent."""
        hits, alarms = (len(kind) - int(kind.searchsorted(threshold)) for kind in (self.targets, self.nontargets))
        return (self.target_count - hits) / (self.target_count or np.nan), alarms / (self.nontarget_count or np.nan)

    def curve(self) -> Curve:
        """It turns only at target scores: just below each and just above, unless that is within a straight run."""
        targets, nontargets = self.targets, self.nontargets
        # Pages of these that are never filled take no memory.
        missed, accepted = np.empty(2 * len(targets) + 2), np.empty(2 * len(targets) + 2)
        missed[0], accepted[0], end = 0, len(nontargets), 1
        for part in blocks(len(targets), BLOCK):
            own = targets[part]
            steps = own[own != np.append(targets[part.start - 1] if part.start else np.nan, own[:-1])]
            targets_below, nontargets_below = (
                np.column_stack([kind.searchsorted(steps, "left"), kind.searchsorted(steps, "right")]).ravel()
                for kind in (targets, nontargets)
            )
            turns = np.ones(2 * len(steps), bool)
            turns[1:-1] = nontargets_below[:-2] != nontargets_below[2:]
            corners = slice(end, end := end + int(turns.sum()))
            missed[corners], accepted[corners] = targets_below[turns], len(nontargets) - nontargets_below[turns]
        missed[end], accepted[end] = len(targets), 0
        miss, false_alarm = missed[: end + 1], accepted[: end + 1]
        miss += self.target_count - len(targets)
        miss /= self.target_count
        false_alarm /= self.nontarget_count
        return Curve(miss, false_alarm)

    def threshold_at_eer(self) -> float:
        """The threshold at which the larger of the two error rates is least."""

        def misses_lead(threshold: float) -> bool:
            miss, false_alarm = self.errors(threshold)
            return miss >= false_alarm

        # The rates cross at one score: the highest at which false alarms still lead. It may be accepted or not.
        crossing = self._highest_before(misses_lead)
        below = self._highest_before(lambda score: score >= crossing)
        return min(self._above(crossing), self._above(below), key=lambda threshold: max(self.errors(threshold)))

    def _highest_before(self, holds: Callable[[float], bool]) -> float:
        """The highest score under those of which `holds` is true."""
        places = ((kind, bisect_left(kind, True, key=holds)) for kind in (self.targets, self.nontargets))
        return max((float(kind[place - 1]) for kind, place in places if place), default=-np.inf)

    def threshold_at_false_alarm(self, rate: float) -> float:
        """The lowest threshold that accepts at most this share of the nontargets."""
        allowed = int(rate * self.nontarget_count + 1e-6)  # 0.29 * 100 falls just short of 29
        return self._above(float(self.nontargets[-allowed - 1]) if allowed < len(self.nontargets) else -np.inf)

    def _above(self, score: float) -> float:
        """Midway to the next higher score, so that rounding the threshold changes no decision."""
        kinds = (self.targets, self.nontargets)
        higher = [float(kind[place]) for kind in kinds if (place := kind.searchsorted(score, "right")) < len(kind)]
        if np.isinf(score):
            return min(higher, default=0.0)
        middle = score / 2 + min(higher) / 2 if higher else score + 1e-3 * (abs(score) or 1)
        return max(middle, float(np.nextafter(score, np.inf)))


def actual_dcf(ratios: Floats, labels: Bools, costs: Costs) -> float:
    """The cost of deciding at the Bayes threshold, for scores that are natural log-likelihood ratios."""
    accepted = ratios >= costs.threshold
    targets, either = np.count_nonzero(labels), np.count_nonzero(accepted)
    hits = np.count_nonzero(np.logical_and(accepted, labels, out=accepted))
    return float(costs.dcf(float(1 - hits / targets), float((either - hits) / (len(labels) - targets))))


def cllr(ratios: Floats, labels: Bools) -> float:
    """In bits, for scores that are natural log-likelihood ratios. No evidence is a ratio of 0."""
    target_nats = nontarget_nats = 0.0
    for part in blocks(len(ratios), BLOCK):
        own = np.where(ratios[part] == NO_EVIDENCE, 0, ratios[part])
        target_nats += float(softplus(-own[labels[part]]).sum())
        nontarget_nats += float(softplus(own[~labels[part]]).sum())
    targets = int(np.count_nonzero(labels))
    return (target_nats / targets + nontarget_nats / (len(labels) - targets)) / (2 * float(np.log(2)))


def softplus(values: Floats) -> Floats:
    """log(1 + exp(values)), several times faster than `np.logaddexp`."""
    result: Floats = np.maximum(values, 0) + np.log1p(np.exp(-np.abs(values)))
    return result


def min_cllr(curve: Curve) -> float:
    """Cllr after the best rising map of the scores. That map pools the trials along each side of the curve's hull.

    Trials without evidence lie before the curve's start. They keep their ratio of 0, which costs one bit.
    """
    corners = (slice(part.start, part.stop + 1) for part in blocks(len(curve.miss) - 1, BLOCK))
    parts = [_pooled(np.diff(curve.miss[part]), -np.diff(curve.false_alarm[part])) for part in corners]
    targets, nontargets = _pooled(*np.hstack(parts))
    shares, totals = np.append(targets, nontargets), np.tile(targets + nontargets, 2)
    bits = shares[shares > 0] @ np.log2(totals[shares > 0] / shares[shares > 0])
    return float(bits + curve.miss[0] + 1 - curve.false_alarm[0]) / 2


def _pooled(targets: Floats, nontargets: Floats) -> tuple[Floats, Floats]:
    """Neighbouring bins joined until the ratio of targets to nontargets rises."""
    targets, nontargets = (shares[targets + nontargets > 0] for shares in (targets, nontargets))
    while not (rising := targets[1:] * nontargets[:-1] > targets[:-1] * nontargets[1:]).all():
        starts = np.flatnonzero(np.append(True, rising))
        targets, nontargets = np.add.reduceat(targets, starts), np.add.reduceat(nontargets, starts)
    return targets, nontargets
