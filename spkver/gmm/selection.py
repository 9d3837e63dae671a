"""Each frame's most likely components. They are found once, and serve every later stage and every target."""

from typing import NamedTuple

import numpy as np

from spkver.arrays import Floats, Ints
from spkver.compiled import compiled, inlined
from spkver.gmm.likelihoods import TILE_ROWS, fill_log_likelihoods, lane_maxima, read_only, workspace
from spkver.gmm.model import IMPOSSIBLE, Gmm
from spkver.gmm.simd import LANES, first_lane_with, larger, load, peak_of, smaller, store, with_lane


class Selected(NamedTuple):
    """An item's frames with their top components, best first. The posteriors of a frame sum to 1."""

    frames: Floats  # (frames, dim)
    components: Ints  # (frames, top), int32
    log_posteriors: Floats  # (frames, top)

    @property
    def posteriors(self) -> Floats:
        return np.exp(self.log_posteriors)

    def cut(self, rows: slice) -> "Selected":
        return Selected(self.frames[rows], self.components[rows], self.log_posteriors[rows])


def select(gmm: Gmm, frames: Floats, top: int) -> Selected:
    top = min(top, gmm.size)
    components = np.empty((len(frames), top), np.int32)
    values = np.empty((len(frames), top), np.float32)
    arguments = gmm.center, gmm.coefficients, gmm.padded_size, *workspace(gmm)
    maxima = gmm.component_table(TILE_ROWS)
    _select(read_only(frames), *arguments, maxima, components, values)
    np.minimum(components, gmm.size - 1, out=components)  # a frame that overflows may pick the padding
    values -= np.log(np.exp(values) @ np.ones((top, 1), np.float32))
    return Selected(frames, components, values)


@compiled
def _select(
    frames: Floats,
    center: Floats,
    coefficients: Floats,
    size: int,
    powers: Floats,
    values: Floats,
    maxima: Floats,
    components: Ints,
    relative: Floats,
) -> None:
    """Fill in each frame's best components, and their log-likelihoods relative to the first one's."""
    for start in range(0, len(frames), len(powers)):
        count = fill_log_likelihoods(frames[start:], center, coefficients, size, powers, values)
        # A frame's picks wait for each other. With a few frames inside, the processor works on several at once.
        for first in range(0, count, TILE_ROWS):
            few = range(first, first + TILE_ROWS if first + TILE_ROWS < count else count)
            for frame in few:
                store(maxima, frame - first, 0, lane_maxima(values, frame, size))
            for pick in range(components.shape[1]):
                for frame in few:
                    best = _take_best(values, frame, size, maxima, frame - first)
                    components[start + frame, pick], relative[start + frame, pick] = best
    for frame in range(len(frames)):
        for pick in range(components.shape[1] - 1, -1, -1):
            relative[frame, pick] -= relative[frame, 0]


@inlined
def _take_best(values: Floats, frame: int, size: int, all_maxima: Floats, row: int) -> tuple[int, float]:
    """Remove a frame's largest value. With the maximum of each lane known, only one lane is searched."""
    maxima = load(all_maxima, row, 0)
    best = peak_of(maxima)
    lane = first_lane_with(maxima, best)
    place, largest, runner_up = lane, np.float32(IMPOSSIBLE), np.float32(IMPOSSIBLE)
    for group in range(size // LANES):
        column = np.uint64(group * LANES) + lane
        value = values[np.uint64(frame), column]
        place = column if value == best else place
        runner_up, largest = larger(runner_up, smaller(largest, value)), larger(largest, value)
    values[frame, place] = IMPOSSIBLE
    store(all_maxima, row, 0, with_lane(maxima, lane, runner_up))
    return place, best
