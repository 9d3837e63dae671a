"""Error rates and costs of target and nontarget scores."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from spkver.arrays import Bools, Floats, blocks


@dataclass(frozen=True)
class Costs:
    """The defaults are those of NIST 2001."""

    p_target: float = 0.01
    c_miss: float = 10
    c_fa: float = 1

    def dcf(self, miss: Floats | float, false_alarm: Floats | float) -> Floats:
        """Not normalised."""
        return np.asarray(self.c_miss * self.p_target * miss + self.c_fa * (1 - self.p_target) * false_alarm)

    @property
    def threshold(self) -> float:
        """Where a log-likelihood ratio is best cut."""
        return float(np.log(self.c_fa * (1 - self.p_target) / (self.c_miss * self.p_target)))


class Curve(NamedTuple):
    """The corners of the DET curve, from accepting all trials to accepting none. Tied scores move together."""

    miss: Floats
    false_alarm: Floats

    @classmethod
    def from_counts(cls, targets: Floats, nontargets: Floats) -> "Curve":
        """From the number, or weight, of each kind of trial in bins of rising score."""
        missed, rejected = (np.append(0, np.cumsum(counts)) for counts in (targets, nontargets))
        return cls(missed / missed[-1], 1 - rejected / rejected[-1])

    @classmethod
    def from_scores(cls, scores: Floats, labels: Bools) -> "Curve":
        return cls.from_counts(*binned_counts(scores, labels))

    def eer(self) -> float:
        """In percent: where the straight lines between the corners cross miss = false alarm."""
        gap = self.miss - self.false_alarm
        after = int(np.searchsorted(gap, 0))
        return 100 * float(np.interp(0, gap[after - 1 : after + 1], self.miss[after - 1 : after + 1]))

    def min_dcf(self, costs: Costs) -> float:
        return float(costs.dcf(self.miss, self.false_alarm).min())


def binned_counts(scores: Floats, labels: Bools) -> tuple[Floats, Floats]:
    """Targets and nontargets below the lowest target score, at it, between it and the next, and so on.

    The curve turns only at target scores, so these bins give all of it with two plain sorts.
    """
    targets, nontargets = np.sort(scores[labels]), np.sort(scores[~labels])
    steps = targets[np.append(True, targets[1:] != targets[:-1])]

    def counts(ordered: Floats) -> Floats:
        edges = np.column_stack([ordered.searchsorted(steps, "left"), ordered.searchsorted(steps, "right")])
        return np.diff(edges.ravel(), prepend=0, append=len(ordered)).astype(np.float64)

    return counts(targets), counts(nontargets)


def calibration_figures(ratios: Floats, labels: Bools, curve: Curve, costs: Costs) -> dict[str, float]:
    return {"act_dcf": actual_dcf(ratios, labels, costs), "cllr": cllr(ratios, labels), "min_cllr": min_cllr(curve)}


def actual_dcf(ratios: Floats, labels: Bools, costs: Costs) -> float:
    """The cost of deciding at the Bayes threshold, for scores that are natural log-likelihood ratios."""
    accepted = ratios >= costs.threshold
    return float(costs.dcf(float(1 - accepted[labels].mean()), float(accepted[~labels].mean())))


def cllr(ratios: Floats, labels: Bools) -> float:
    """In bits, for scores that are natural log-likelihood ratios."""
    nats = 0.0
    for wrong_way in (-ratios[labels], ratios[~labels]):
        nats += sum(float(softplus(wrong_way[block]).sum()) for block in blocks(len(wrong_way), 1 << 15)) / len(
            wrong_way
        )
    return nats / (2 * float(np.log(2)))


def softplus(values: Floats) -> Floats:
    """log(1 + exp(values)), several times faster than `np.logaddexp`."""
    result: Floats = np.maximum(values, 0) + np.log1p(np.exp(-np.abs(values)))
    return result


def min_cllr(curve: Curve) -> float:
    """Cllr after the best rising map of the scores. That map pools the trials along each side of the curve's hull."""
    targets, nontargets = np.diff(curve.miss), -np.diff(curve.false_alarm)
    targets, nontargets = (shares[targets + nontargets > 0] for shares in (targets, nontargets))
    while True:
        rising = targets[1:] * nontargets[:-1] > targets[:-1] * nontargets[1:]
        if rising.all():
            break
        starts = np.flatnonzero(np.append(True, rising))
        targets, nontargets = np.add.reduceat(targets, starts), np.add.reduceat(nontargets, starts)
    shares, totals = np.append(targets, nontargets), np.tile(targets + nontargets, 2)
    return float(shares[shares > 0] @ np.log2(totals[shares > 0] / shares[shares > 0])) / 2
