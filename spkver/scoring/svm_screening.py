"""A quick guess at an SVM's support vectors, so that libsvm can be given little else.

Pairs of dual coefficients are optimised roughly, in float32, within a set of examples that grows by those that violate
the margin most. Unlike libsvm, this goes on from its last solution when the set grows. A bad guess costs only time.
"""

from typing import Any

import numpy as np

from spkver.arrays import Bools, Floats, Ints
from spkver.compiled import compiled, inlined

ROOM = 512  # examples that the set can grow to
ADDED_AT_ONCE = 48
MOST_STEPS = 5000  # for each size of the set
PRECISION = 0.03  # of the decision values, on which the margin is 1
FEW_VIOLATIONS = 8
INDEX_BITS = 1023  # an example's number rides in these lowest bits of a float, so that a plain maximum finds it
TINY = np.float32(1e-12)


def rough_decisions(kernel: Floats, own_kernel: Floats, cross: Floats, usable: Bools, c: float) -> tuple[Floats, int]:
    """The background's decision values and its number of support vectors. `cross` is target by background."""
    count, values = len(own_kernel), cross.sum(axis=0)
    room = count + ROOM
    if room > INDEX_BITS:
        return values, 0
    among, state = np.empty((room, room), np.float32), np.zeros((6, room), np.float32)
    among[:count, :count] = own_kernel
    _grow(kernel, cross, usable.copy(), c, among, state, np.empty((2, ROOM), np.int64), values)
    return values, int(np.count_nonzero(state[0, count:]))


@compiled
def _grow(
    kernel: Floats, cross: Floats, outside: Bools, c: float, among: Floats, state: Floats, items: Ints, values: Floats
) -> None:
    """`among` is the kernel of the set, whose first examples are the target's. A residual is a label less w.x."""
    coefficients, residuals, diagonal, weights = state[0], state[1], state[2], state[3]
    lowest, highest = state[4], state[5]  # the bounds of the coefficients
    count, members, support, size, bias = len(cross), items[0], items[1], 0, 0.0
    for own in range(count):
        residuals[own], highest[own], diagonal[own] = 1, c, among[own, own]
    while size + ADDED_AT_ONCE <= len(members):
        first = size == 0
        threshold, added = _threshold(values, outside, -1e30 if first else -1)
        if added <= (0 if first else FEW_VIOLATIONS):
            return
        for item in range(len(values)):
            if values[item] > threshold and outside[item] and size < len(members):
                members[size], outside[item], row, new = item, False, kernel[item], count + size
                residuals[new], lowest[new], diagonal[new] = -1 if first else bias - 1 - values[item], -c, row[item]
                size += 1
                for own in range(count):
                    among[new, own] = among[own, new] = cross[own, item]
                for old in range(size):
                    among[new, count + old] = among[count + old, new] = row[np.uint64(members[old])]
        bias, used = _optimize(among, coefficients, residuals[: count + size], lowest, highest, diagonal), 0
        for member in range(size):
            support[used], weights[used] = members[member], coefficients[count + member]
            used += weights[used] != 0
        for item in range(len(values)):
            values[item] = bias
        for own in range(count):
            _add_multiple(cross[own], coefficients[own], values)
        add_rows(kernel, support[:used], weights, values)


@inlined
def _threshold(values: Floats, outside: Bools, lowest: float) -> tuple[Any, Any]:
    """By bisection, a value from `lowest` up that about ADDED_AT_ONCE of those `outside` exceed, and their number."""
    low = high = values[0]
    for item in range(len(values)):
        low, high = values[item] if values[item] < low else low, values[item] if values[item] > high else high
    threshold = low = np.float32(lowest) if lowest > low else low
    for attempt in range(16):
        above = np.int32(0)
        for item in range(len(values)):
            above = np.int32(above + ((values[item] > threshold) & outside[item]))
        if above <= ADDED_AT_ONCE and (not attempt or above > 0.8 * ADDED_AT_ONCE):
            break
        low, high = (threshold, high) if above > ADDED_AT_ONCE else (low, threshold)
        threshold = np.float32((low + high) / 2)
    return threshold, above


@inlined
def _optimize(
    among: Floats, coefficients: Floats, residuals: Floats, lowest: Floats, highest: Floats, diagonal: Floats
) -> float:
    """Improve the signed coefficients, choosing pairs as Fan, Chen and Lin (2005) do, and give the bias.

    `top` is the highest residual of those that can rise, and `floor` the lowest of those that can fall. At the
    solution they meet. Marked values are coarse, so `top` is sought by its height above the last `floor`.
    """
    size, floor, zero = len(residuals), np.float32(-1e3), np.float32(0)
    for _ in range(MOST_STEPS):
        best = np.int32(0)
        for k in range(size):
            best = _better(best, residuals[k] - floor if coefficients[k] < highest[k] else zero, k)
        i = best & INDEX_BITS
        row, top, own, best, widest = among[i], residuals[i], diagonal[i], np.int32(0), np.int32(0)
        for k in range(size):
            gap = top - residuals[k] if (coefficients[k] > lowest[k]) & (residuals[k] < top) else zero
            best = _better(best, gap * gap / (abs(own + diagonal[k] - row[k] - row[k]) + TINY), k)
            widest = _better(widest, gap, k)
        j, last_floor, floor = best & INDEX_BITS, floor, residuals[widest & INDEX_BITS]
        if top - floor < PRECISION or widest <= INDEX_BITS:
            if last_floor > top - 10 * PRECISION:  # else the first choice was too coarse to trust
                break
            floor = np.float32(top - PRECISION)
            continue
        step = (top - residuals[j]) / (abs(own + diagonal[j] - row[j] - row[j]) + TINY)
        step = highest[i] - coefficients[i] if step > highest[i] - coefficients[i] else step
        step = coefficients[j] - lowest[j] if step > coefficients[j] - lowest[j] else step
        coefficients[i] += step
        coefficients[j] -= step
        other = among[j]
        for k in range(size):
            residuals[k] -= step * (row[k] - other[k])
    return float(top + floor) / 2


@inlined
def _better(best: Any, value: Any, index: int) -> Any:
    """The bits of positive floats are in the same order as their values."""
    marked = np.int32((np.float32(value).view(np.int32) & ~INDEX_BITS) | index)
    return marked if marked > best else best


@compiled
def add_rows(matrix: Floats, rows: Ints, weights: Floats, total: Floats) -> None:
    """total += weights @ matrix[rows], without a copy of those rows. Four at a time keep the memory busy."""
    whole = len(rows) // 4 * 4
    for i in range(0, whole, 4):
        a, b, c, d = matrix[rows[i]], matrix[rows[i + 1]], matrix[rows[i + 2]], matrix[rows[i + 3]]
        u, v, w, x = weights[i], weights[i + 1], weights[i + 2], weights[i + 3]
        for j in range(len(total)):
            total[j] += u * a[j] + v * b[j] + w * c[j] + x * d[j]
    for i in range(whole, len(rows)):
        _add_multiple(matrix[rows[i]], weights[i], total)


@inlined
def _add_multiple(row: Floats, weight: float, total: Floats) -> None:
    for j in range(len(total)):
        total[j] += weight * row[j]
