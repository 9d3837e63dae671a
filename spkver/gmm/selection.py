"""Each frame's most likely components. They are found once, and serve every later stage and every target."""

from typing import NamedTuple

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from spkver.arrays import Floats, Ints
from spkver.compiled import compiled
from spkver.gmm.model import IMPOSSIBLE, LANES, Gmm
from spkver.gmm.simd import fill_lane_maxima, lanes_from, peak_of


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
    for rows, _, grids in gmm.log_likelihoods(frames):
        _take_largest(grids, components[rows], values[rows])
    values -= values[:, :1].copy()
    values -= np.log(np.exp(values) @ np.ones((top, 1), np.float32))
    return Selected(frames, components, values)


@compiled
def _take_largest(grids: Floats, components: Ints, values: Floats) -> None:
    """Each frame's values lie in a grid. With the maximum of each lane known, a pick searches only one lane."""
    maxima = np.empty((len(values), LANES), np.float32)
    for frame in range(len(values)):
        fill_lane_maxima(grids, frame, maxima)
    # A frame's picks wait for each other. With the frames inside, the processor works on several at once.
    for pick in range(components.shape[1]):
        for frame in range(len(values)):
            best = peak_of(maxima, frame)
            lane = trailing_zeros(lanes_from(maxima, frame, best)) % np.uint64(LANES)  # in range even among NaNs
            best_group, runner_up = 0, np.float32(IMPOSSIBLE)
            for group in range(len(grids)):
                best_group = group if grids[group, frame, lane] == best else best_group
            grids[best_group, frame, lane] = IMPOSSIBLE
            for group in range(len(grids)):
                runner_up = max(runner_up, grids[group, frame, lane])
            components[frame, pick], values[frame, pick] = best_group * LANES + np.int64(lane), best
            maxima[frame, lane] = runner_up
