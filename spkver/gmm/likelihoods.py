"""Every component's log-likelihood for a block of frames, inside compiled loops.

A block's likelihoods stay in the processor's cache until they have been used. BLAS would spend as long on copying
such small matrices, and on the calls from Python between its products, as it saves.
"""

from typing import Any

import numpy as np

from spkver.arrays import Floats
from spkver.compiled import inlined
from spkver.gmm.model import Gmm
from spkver.gmm.simd import LANES, larger, load, splat, store

TILE_ROWS = 6  # so many rows of a product, LANES wide, fit in the registers
BLOCK_FRAMES = 12 * TILE_ROWS


def read_only(frames: Floats) -> Floats:
    """So that one compiled version serves frames from memory and from files."""
    view = np.ascontiguousarray(frames, np.float32).view()
    view.flags.writeable = False
    return view


def workspace(gmm: Gmm) -> tuple[Floats, Floats]:
    """Room for a block's powers [x, x^2, 1] and for its log-likelihoods."""
    terms = -(-len(gmm.coefficients) // TILE_ROWS) * TILE_ROWS
    return np.zeros((BLOCK_FRAMES, terms), np.float32), gmm.component_table(BLOCK_FRAMES)


@inlined
def fill_log_likelihoods(
    frames: Floats, center: Floats, coefficients: Floats, size: int, powers: Floats, values: Floats
) -> int:
    """Fill `powers` and `values` for as many of the first frames as they hold, and give that number."""
    count, dim = len(frames) if len(frames) < len(powers) else len(powers), len(center)
    for frame in range(count):
        for axis in range(dim):
            powers[frame, axis] = frames[frame, axis] - center[axis]
        for axis in range(dim):
            powers[frame, np.uint64(dim + axis)] = powers[frame, axis] * powers[frame, axis]
        powers[frame, 2 * dim] = 1
    multiply(powers[:count], coefficients, values, len(coefficients), size, False)
    return count


@inlined
def multiply(left: Floats, right: Floats, out: Floats, depth: int, columns: int, add: bool) -> None:
    """out[:, :columns] = left[:, :depth] @ right[:depth, :columns], or += with `add`.

    Rows are done TILE_ROWS at a time, so the memory of `left` and `out` must reach to a whole number of tiles.
    """
    for column in range(0, columns, LANES):
        for tile in range((len(left) + TILE_ROWS - 1) // TILE_ROWS):
            row = tile * TILE_ROWS
            a = b = c = d = e = f = splat(0)
            for inner in range(depth):
                lanes = load(right, inner, column)
                a, b = a + left[row, inner] * lanes, b + left[row + 1, inner] * lanes
                c, d = c + left[row + 2, inner] * lanes, d + left[row + 3, inner] * lanes
                e, f = e + left[row + 4, inner] * lanes, f + left[row + 5, inner] * lanes
            _put(out, row, column, a, add)
            _put(out, row + 1, column, b, add)
            _put(out, row + 2, column, c, add)
            _put(out, row + 3, column, d, add)
            _put(out, row + 4, column, e, add)
            _put(out, row + 5, column, f, add)


@inlined
def _put(out: Floats, row: int, column: int, lanes: Any, add: bool) -> None:
    store(out, row, column, lanes + load(out, row, column) if add else lanes)


@inlined
def lane_maxima(values: Floats, row: int, columns: int) -> Any:
    """values[row, :columns].reshape(-1, LANES).max(axis=0)"""
    maxima = load(values, row, 0)
    for column in range(LANES, columns, LANES):
        maxima = larger(maxima, load(values, row, column))
    return maxima
