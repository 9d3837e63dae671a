"""Each frame's most likely components. They are found once, and serve every later stage and every target."""

from typing import NamedTuple

import numpy as np

from spkver.arrays import Floats, Ints, blocks
from spkver.compiled import compiled
from spkver.gmm.model import IMPOSSIBLE, LANES, Gmm
from spkver.gmm.simd import best_lane, fill_lane_maxima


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
    likelihoods = np.empty((gmm.block_frames, gmm.coefficients.shape[1]), np.float32)
    for run in blocks(len(frames), 16 * gmm.block_frames):
        powers = gmm.powers(frames[run])
        for block in blocks(len(powers), gmm.block_frames):
            scored = np.matmul(powers[block], gmm.coefficients, out=likelihoods[: block.stop - block.start])
            _take_largest(scored.reshape(len(scored), -1, LANES), components[run][block], values[run][block])
    values -= values[:, :1].copy()
    values -= np.log(np.exp(values) @ np.ones((top, 1), np.float32))
    return Selected(frames, components, values)


@compiled
def _take_largest(grids: Floats, components: Ints, values: Floats) -> None:
    """Each frame's values lie in a grid. With the maximum of each lane known, a pick searches only one lane."""
    maxima = np.empty(LANES, np.float32)
    for frame in range(len(grids)):
        fill_lane_maxima(grids, frame, maxima)
        for pick in range(components.shape[1]):
            lane = np.uint32(best_lane(maxima))
            best_row, best, runner_up = 0, np.float32(IMPOSSIBLE), np.float32(IMPOSSIBLE)
            for row in range(grids.shape[1]):
                value = grids[frame, row, lane]
                best_row = row if value > best else best_row
                best, runner_up = max(best, value), max(runner_up, min(best, value))
            components[frame, pick], values[frame, pick] = best_row * LANES + lane, best
            grids[frame, best_row, lane], maxima[lane] = IMPOSSIBLE, runner_up
