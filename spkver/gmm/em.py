"""Expectation and maximisation for a diagonal mixture."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from spkver.arrays import Floats, blocks
from spkver.compiled import compiled
from spkver.gmm.likelihoods import fill_log_likelihoods, lane_maxima, multiply, read_only, workspace
from spkver.gmm.model import Gmm
from spkver.gmm.simd import LANES, exp_nonpositive, load, peak_of, splat, store, total_of
from spkver.threads import ordered_map

TASK_FRAMES = 8192  # float32 sums cover at most this many frames before they join the float64 totals
SMALLEST_VARIANCE = 1e-6  # for a dimension that is constant, where a floor relative to the data would be zero
SPLIT_DISTANCE = 0.5


@dataclass(frozen=True)
class Statistics:
    """Posterior-weighted sums of the frames' powers. Those of different frames, under one model, add up."""

    sums: Floats  # (components, 2 dim + 1)
    log_likelihood: float

    def __add__(self, other: "Statistics") -> "Statistics":
        return Statistics(self.sums + other.sums, self.log_likelihood + other.log_likelihood)

    @property
    def frames(self) -> int:
        return round(float(self.sums[:, -1].sum()))

    @property
    def per_frame(self) -> float:
        return self.log_likelihood / max(self.frames, 1)


def accumulate(gmm: Gmm, matrices: Iterable[Floats]) -> Statistics:
    """Exact statistics of all frames in `matrices`, which are read a few at a time."""
    tasks = (frames[block] for frames in matrices for block in blocks(len(frames), TASK_FRAMES))
    nothing = Statistics(np.zeros((gmm.size, 2 * gmm.dim + 1)), 0.0)
    return sum(ordered_map(lambda frames: _task_statistics(gmm, frames), tasks), nothing)


def _task_statistics(gmm: Gmm, frames: Floats) -> Statistics:
    powers, likelihoods = workspace(gmm)
    sums = gmm.component_table(powers.shape[1])
    log_likelihood = _add_statistics(
        read_only(frames), gmm.center, gmm.coefficients, gmm.padded_size, powers, likelihoods, sums
    )
    return Statistics(sums[: 2 * gmm.dim + 1, : gmm.size].T, log_likelihood)


@compiled
def _add_statistics(
    frames: Floats, center: Floats, coefficients: Floats, size: int, powers: Floats, values: Floats, sums: Floats
) -> float:
    log_likelihood = 0.0
    for start in range(0, len(frames), len(powers)):
        count = fill_log_likelihoods(frames[start:], center, coefficients, size, powers, values)
        for frame in range(count):
            peak, totals = peak_of(lane_maxima(values, frame, size)), splat(0)
            for column in range(0, size, LANES):
                exponentials = exp_nonpositive(load(values, frame, column) - peak)
                store(values, frame, column, exponentials)
                totals = totals + exponentials
            total = total_of(totals)
            log_likelihood += np.float64(peak) + math.log(total)
            for term in range(powers.shape[1]):
                powers[frame, term] /= total  # cheaper than dividing each posterior
        multiply(powers.T, values, sums, count, size, True)
    return log_likelihood


def maximize(gmm: Gmm, statistics: Statistics, variance_floor: float, min_count: float) -> tuple[Gmm, int]:
    """The next model, and how many components had under `min_count` frames and were replaced by splitting others.

    `variance_floor` is a share of the variance of all frames.
    """
    counts = statistics.sums[:, -1]
    alive = counts >= min(min_count, counts.mean() / 2)

    def moments(sums: Floats) -> tuple[Floats, Floats]:
        means, squares = np.split(sums[:, :-1] / sums[:, -1:], 2, axis=1)
        return means + gmm.center, squares - means**2

    means, variances = moments(statistics.sums[alive])
    floor = np.maximum(variance_floor * moments(statistics.sums.sum(axis=0, keepdims=True))[1], SMALLEST_VARIANCE)
    survivors = Gmm(counts[alive] / counts[alive].sum(), means, np.maximum(variances, floor))
    return split(survivors, gmm.size), gmm.size - survivors.size


def split(gmm: Gmm, size: int) -> Gmm:
    """Grow to `size` by halving the heaviest components along the dimension in which each is relatively widest."""
    while gmm.size < size:
        parents = np.argsort(-gmm.weights, kind="stable")[: size - gmm.size]
        widest = np.argmax(gmm.variances[parents] / (gmm.weights @ gmm.variances), axis=1)
        steps = np.zeros((len(parents), gmm.dim))
        steps[np.arange(len(parents)), widest] = SPLIT_DISTANCE * np.sqrt(gmm.variances[parents, widest])
        weights, means, variances = gmm.weights.copy(), gmm.means.copy(), gmm.variances.copy()
        weights[parents] /= 2
        means[parents] -= steps
        variances[parents] -= steps**2
        gmm = Gmm(
            np.append(weights, weights[parents]),
            np.vstack([means, means[parents] + 2 * steps]),
            np.vstack([variances, variances[parents]]),
        )
    return gmm
