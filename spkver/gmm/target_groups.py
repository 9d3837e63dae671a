"""Scores and posteriors under many adapted models at once, one model to each lane of a vector."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from spkver.arrays import Floats, Ints, blocks
from spkver.compiled import compiled, inlined
from spkver.gmm.likelihoods import read_only
from spkver.gmm.model import CACHE_LINE, aligned_zeros
from spkver.gmm.selection import Selected
from spkver.gmm.simd import exp_nonpositive, larger, load_line, store

GROUP_TARGETS = CACHE_LINE
RUN_FRAMES = 2048  # their values stay in the cache, and float32 sums over them stay exact enough
SMALLEST_SQUARED = 1e-18  # the square of less would be a denormal, which is slow


class TargetGroups:
    """From the `slopes` (targets, components, dim) and `offsets` (targets, components) of `Targets`."""

    def __init__(self, slopes: Floats, offsets: Floats) -> None:
        count, self._size, self._dim = slopes.shape
        groups = blocks(count, GROUP_TARGETS)
        self._terms = aligned_zeros(len(groups), self._size, self._dim + 1, GROUP_TARGETS)
        for terms, group in zip(self._terms, groups, strict=True):
            terms[:, :-1, : len(offsets[group])] = slopes[group].transpose(1, 2, 0)
            terms[:, -1, : len(offsets[group])] = offsets[group].T

    def log_likelihood_ratios(self, item: Selected, which: Ints) -> Floats:
        groups, places = np.unique(which // GROUP_TARGETS, return_inverse=True)
        sums = np.zeros((len(groups), GROUP_TARGETS))
        for place, _, _, (peaks, totals) in self._exponentiated(item, groups, joined=False):
            sums[place] += np.ones(len(peaks), np.float32) @ (peaks + np.log(totals))
        return sums[places, which % GROUP_TARGETS] / max(len(item.frames), 1)

    def moments(self, item: Selected, which: Ints, joined: bool, powers: int) -> Floats:
        """(powers, targets, columns): the means over frames of the posteriors and, for 2 powers, of their squares."""
        groups, places = np.unique(which // GROUP_TARGETS, return_inverse=True)
        columns = self._size * (1 + joined)
        means = np.zeros((powers, len(which), columns), np.float32)
        sums = aligned_zeros(powers * columns, GROUP_TARGETS)
        for place, run, values, (peaks, totals) in self._exponentiated(item, groups, joined):
            _add_posteriors(values, peaks, totals, run.components, run.posteriors, sums, self._size, joined)
            rows = np.flatnonzero(places == place)
            _move_lanes(sums, which[rows] % GROUP_TARGETS, 1 / len(item.frames), rows, means)
        return means

    def _exponentiated(
        self, item: Selected, groups: Ints, joined: bool
    ) -> Iterator[tuple[int, Selected, Floats, Floats]]:
        """For each run of frames and each group: the group's place, the run, and the results of `_exponentiate`."""
        length, top = item.components.shape
        values = aligned_zeros(min(length, RUN_FRAMES) * top, GROUP_TARGETS)
        for run in map(item.cut, blocks(length, RUN_FRAMES)):
            quartets = np.empty((run.components.size // 4 + self._size, 5), np.uint32)
            quartets = quartets[: _fill_quartets(run.components.ravel(), np.zeros(self._size + 1, np.int64), quartets)]
            peaks_and_totals = aligned_zeros(2, len(run.frames), GROUP_TARGETS)
            for place, group in enumerate(groups):
                terms = self._terms[group].reshape(-1, GROUP_TARGETS)
                _fill_changes(read_only(run.frames), quartets, terms, values, (0,) * self._dim, (0,) * top)
                _exponentiate(values, run.log_posteriors, joined, peaks_and_totals[0], peaks_and_totals[1], (0,) * top)
                yield place, run, values, peaks_and_totals


@compiled
def _fill_quartets(components: Ints, starts: Ints, quartets: Ints) -> int:
    """Sort the places in `components` into rows of a component and four of its places, and count the rows.

    `starts` is zeros, one more than there are components. A short row repeats its last place.
    """
    for component in components:
        starts[component + 1] += 1
    for component in range(1, len(starts)):
        starts[component] = starts[component - 1] + (starts[component] + 3) // 4 * 4
    for place, component in enumerate(components):
        row, column = starts[component] >> 2, starts[component] & 3
        starts[component] += 1
        quartets[row, 0] = component
        for later in range(4):
            quartets[row, 1 + (later if later > column else column)] = place
    return starts[-1] // 4  # type: ignore[no-any-return]


@compiled
def _fill_changes(
    frames: Floats, quartets: Ints, terms: Floats, changes: Floats, axes: tuple[int, ...], ranks: tuple[int, ...]
) -> None:
    """How much each target changes the log-likelihood of each frame under each of its components.

    In the order of the components `terms` is read once, and four sums at a time share each of its rows.
    """
    top = np.uint64(len(ranks))
    for row in range(len(quartets)):
        first = quartets[row, 0] * (len(axes) + 1)
        i, j, k, m = quartets[row, 1], quartets[row, 2], quartets[row, 3], quartets[row, 4]
        a = b = c = d = load_line(terms, first + len(axes), 0)
        for axis in range(len(axes)):
            slopes = load_line(terms, first + axis, 0)
            a, b = a + slopes * frames[i // top, axis], b + slopes * frames[j // top, axis]
            c, d = c + slopes * frames[k // top, axis], d + slopes * frames[m // top, axis]
        store(changes, i, 0, a)
        store(changes, j, 0, b)
        store(changes, k, 0, c)
        store(changes, m, 0, d)


@compiled
def _exponentiate(
    values: Floats, log_priors: Floats, joined: bool, peaks: Floats, totals: Floats, ranks: tuple[int, ...]
) -> None:
    """values -> exp(values + log_priors - peaks), and their totals. The UBM's own posteriors sum to exp(0)."""
    top = len(ranks)
    for frame in range(len(log_priors)):
        peak = load_line(values, frame * top, 0) + log_priors[frame, 0]
        for rank in range(1, top):
            peak = larger(peak, load_line(values, frame * top + rank, 0) + log_priors[frame, rank])
        peak = larger(peak, 0) if joined else peak
        total = exp_nonpositive(0 - peak) if joined else peak * 0
        for rank in range(top):
            value = exp_nonpositive(load_line(values, frame * top + rank, 0) + log_priors[frame, rank] - peak)
            store(values, frame * top + rank, 0, value)
            total = total + value
        store(peaks, frame, 0, peak)
        store(totals, frame, 0, total)


@compiled
def _add_posteriors(
    values: Floats,
    peaks: Floats,
    totals: Floats,
    components: Ints,
    priors: Floats,
    sums: Floats,
    size: int,
    joined: bool,
) -> None:
    """Rows of `sums`: the target's Gaussians, the UBM's if `joined`, and then perhaps as many for the squares."""
    top, columns = components.shape[1], size * (1 + joined)
    for frame in range(len(components)):
        scale = 1 / load_line(totals, frame, 0)
        for rank in range(top):
            _add(sums, components[frame, rank], columns, load_line(values, frame * top + rank, 0) * scale)
        if joined:
            ubm_share = exp_nonpositive(0 - load_line(peaks, frame, 0)) * scale
            for rank in range(top):
                _add(sums, size + components[frame, rank], columns, ubm_share * priors[frame, rank])


@inlined
def _add(sums: Floats, row: int, columns: int, posteriors: Any) -> None:
    store(sums, row, 0, load_line(sums, row, 0) + posteriors)
    if len(sums) > columns:
        kept = larger(posteriors, SMALLEST_SQUARED)
        store(sums, columns + row, 0, load_line(sums, columns + row, 0) + kept * kept)


@compiled
def _move_lanes(sums: Floats, lanes: Ints, scale: float, rows: Ints, means: Floats) -> None:
    """Add each of the `lanes` to its row of `means`, and clear the `sums`."""
    powers, _, columns = means.shape
    for power in range(powers):
        for target in range(len(rows)):
            row, lane = np.uint64(rows[target]), np.uint64(lanes[target])
            for column in range(columns):
                means[power, row, column] += sums[np.uint64(power * columns + column), lane] * np.float32(scale)
    for line in range(len(sums)):
        store(sums, line, 0, load_line(sums, line, 0) * 0)
