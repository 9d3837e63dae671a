"""What adapted models make of frames whose top components are known.

Moving a mean by d changes that component's log-likelihood by x.(d/var) - (mean + d/2).(d/var), which is linear in x.
"""

from collections.abc import Iterable
from functools import cached_property

import numpy as np

from spkver.arrays import Floats, Ints
from spkver.compiled import compiled
from spkver.gmm.likelihoods import read_only
from spkver.gmm.model import Gmm
from spkver.gmm.selection import Selected
from spkver.gmm.simd import dot_rows, exp_nonpositive
from spkver.gmm.target_groups import GROUP_TARGETS, TargetGroups

BLOCK_FRAMES = 512
RUN_FRAMES = 8 * BLOCK_FRAMES  # so many frames stay in the cache while all targets pass over them
TARGETS_WORTH_A_GROUP = 8


class Targets:
    """Adapted models, each as the linear change of every component's log-likelihood."""

    def __init__(self, gmm: Gmm, shifts: Iterable[Floats], count: int) -> None:
        self._slopes = np.empty((count, gmm.size, gmm.dim), np.float32)
        self._offsets = np.empty((count, gmm.size), np.float32)
        means, precisions = gmm.means.astype(np.float32), (1 / gmm.variances).astype(np.float32)
        for slopes, offsets, shift in zip(self._slopes, self._offsets, shifts, strict=True):
            np.multiply(shift, precisions, out=slopes)
            offsets[:] = -np.vecdot(means + shift / 2, slopes)

    def log_likelihood_ratios(self, item: Selected, which: Ints | None = None) -> Floats:
        """For each target, or `which` of them: the mean over frames against the UBM. An empty item scores 0."""
        which = np.arange(len(self._slopes)) if which is None else which
        if _fill_groups(which):
            return self._groups.log_likelihood_ratios(item, which)
        return self._means(item, which, np.zeros((len(which), 1), np.float64))[:, 0]

    def mean_posteriors(self, item: Selected, which: Ints | None = None, joined: bool = False) -> Floats:
        """(targets, components). If `joined`, the UBM's Gaussians compete too, and fill as many columns again."""
        which = np.arange(len(self._slopes)) if which is None else which
        if _fill_groups(which):
            return self._groups.moments(item, which, joined, powers=1)[0]  # type: ignore[no-any-return]
        return self._means(item, which, np.zeros((len(which), self._slopes.shape[1] * (1 + joined))), posteriors=True)

    def posterior_moments(self, item: Selected, which: Ints | None = None, joined: bool = False) -> Floats:
        """(2, targets, components): the `mean_posteriors`, and the means of their squares."""
        which = np.arange(len(self._slopes)) if which is None else which
        return self._groups.moments(item, which, joined, powers=2)

    @cached_property
    def _groups(self) -> TargetGroups:
        return TargetGroups(self._slopes, self._offsets)

    def _means(self, item: Selected, which: Ints, sums: Floats, posteriors: bool = False) -> Floats:
        # Numba knows a tuple's length when it compiles, and so unrolls the loops over dimensions and ranks.
        axes, ranks = (0,) * self._slopes.shape[2], (0,) * item.components.shape[1]
        arguments = item.components, item.log_posteriors, self._slopes, self._offsets, which.astype(np.intp)
        _add_frames(read_only(item.frames), *arguments, sums, posteriors, axes, ranks)
        sums /= max(len(item.frames), 1)
        return sums


def _fill_groups(which: Ints) -> bool:
    """Whether the targets lie so close together that taking their whole groups is faster than taking each alone."""
    return len(which) >= TARGETS_WORTH_A_GROUP * max(1, len(set((which // GROUP_TARGETS).tolist())))


@compiled
def _add_frames(
    all_frames: Floats,
    all_components: Ints,
    log_posteriors: Floats,
    all_slopes: Floats,
    all_offsets: Floats,
    which: Ints,
    all_sums: Floats,
    posteriors: bool,
    axes: tuple[int, ...],
    ranks: tuple[int, ...],
) -> None:
    """Add to each target's row of `all_sums` the frames' posteriors, or else their log-likelihood ratios."""
    top, size = len(ranks), all_offsets.shape[1]
    joined = posteriors and all_sums.shape[1] > size
    values = np.empty((top, BLOCK_FRAMES), np.float32)
    peaks, totals = np.empty(BLOCK_FRAMES, np.float32), np.empty(BLOCK_FRAMES, np.float32)
    for run in range(0, len(all_frames), RUN_FRAMES):
        for row, target in enumerate(which):
            slopes, offsets, sums = all_slopes[target], all_offsets[target], all_sums[row]
            for start in range(run, min(run + RUN_FRAMES, len(all_frames)), BLOCK_FRAMES):
                frames, components, priors = all_frames[start:], all_components[start:], log_posteriors[start:]
                count = min(BLOCK_FRAMES, len(frames))
                for frame in range(count):
                    for rank in range(top):
                        component = np.uint32(components[frame, rank])
                        change = dot_rows(slopes, component, frames, frame, axes) + offsets[component]
                        values[rank, frame] = priors[frame, rank] + change
                _exponentiate(values, count, joined, peaks, totals, ranks)
                if not posteriors:
                    sums[0] += _sum_of_logs(peaks[:count], totals[:count])
                    continue
                for frame in range(count):
                    for rank in range(top):
                        component = np.uint32(components[frame, rank])
                        sums[component] += values[rank, frame] / totals[frame]
                        if joined:
                            sums[size + component] += (
                                exp_nonpositive(priors[frame, rank] - peaks[frame]) / totals[frame]
                            )


@compiled
def _exponentiate(
    values: Floats, count: int, joined: bool, peaks: Floats, totals: Floats, ranks: tuple[int, ...]
) -> None:
    """values -> exp(values - peaks), and their totals. The UBM's own posteriors sum to 1, which is exp(0)."""
    for frame in range(count):
        peak = np.float32(0) if joined else values[0, frame]
        for rank in range(len(ranks)):
            peak = max(peak, values[rank, frame])
        total = exp_nonpositive(-peak) if joined else np.float32(0)
        for rank in range(len(ranks)):
            values[rank, frame] = exp_nonpositive(values[rank, frame] - peak)
            total += values[rank, frame]
        peaks[frame], totals[frame] = peak, total


@compiled
def _sum_of_logs(peaks: Floats, totals: Floats) -> float:
    """sum(peaks + log(totals)). Totals lie between 1 and 64, so a product of many needs only one logarithm."""
    result = 0.0
    for start in range(0, len(totals), 128):
        product, run = 1.0, totals[start : start + 128]
        for frame in range(len(run)):
            product *= run[frame]
        result += np.log(product)
    for frame in range(len(peaks)):
        result += peaks[frame]
    return result
