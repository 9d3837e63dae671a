"""Vector operations for the compiled loops. Numba would leave them scalar, at a quarter of the speed."""

from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba.core.cgutils import get_or_insert_function
from numba.extending import intrinsic

from spkver.arrays import Floats
from spkver.compiled import compiled
from spkver.gmm.model import IMPOSSIBLE, LANES

NEGLIGIBLE = np.float32(-40)  # exp of less counts as zero; tinier values would slow later products as denormals


@compiled
def exp_nonpositive(x: Any) -> Any:
    """exp(x) for float32 x <= 0, to 1e-6. The library's exp is a call, which keeps a loop from being vectorised."""
    clipped = max(x, NEGLIGIBLE)
    twos = np.rint(clipped * np.float32(1 / np.log(2)))
    rest = clipped - twos * np.float32(np.log(2))
    series = np.float32(1 / 720)
    for coefficient in (1 / 120, 1 / 24, 1 / 6, 1 / 2, 1.0, 1.0):
        series = series * rest + np.float32(coefficient)
    power_of_two = np.int32((np.int32(twos) + 127) << 23).view(np.float32)
    return series * power_of_two if x > NEGLIGIBLE else np.float32(0)


@compiled
def fill_lane_maxima(grids: Floats, frame: int, maxima: Floats) -> None:
    """maxima[frame] = grids[:, frame].max(axis=0), for grids of shape (groups, frames, LANES)."""
    for lane in range(maxima.shape[1]):
        maxima[frame, lane] = IMPOSSIBLE
    for group in range(len(grids)):
        for lane in range(maxima.shape[1]):
            maxima[frame, lane] = max(maxima[frame, lane], grids[group, frame, lane])


def _load_row(context: Any, builder: Any, kind: Any, array: Any, row: Any, width: int) -> Any:
    assert kind.dtype == numba.float32 and kind.layout == "C"
    start = builder.gep(context.make_array(kind)(context, builder, array).data, [builder.mul(row, row.type(width))])
    return builder.load(builder.bitcast(start, ir.VectorType(ir.FloatType(), width).as_pointer()), align=4)


def _reduce(builder: Any, operation: str, *operands: Any) -> Any:
    signature = ir.FunctionType(ir.FloatType(), [operand.type for operand in operands])
    name = f"llvm.vector.reduce.{operation}.v{operands[-1].type.count}f32"
    return builder.call(get_or_insert_function(builder.module, signature, name), operands, fastmath=["fast"])


def _dot_rows(typing: Any, left: Any, left_row: Any, right: Any, right_row: Any, axes: Any) -> Any:
    """left[left_row] @ right[right_row], for matrices of len(axes) columns."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        rows = [_load_row(context, builder, signature.args[i], values[i], values[i + 1], len(axes)) for i in (0, 2)]
        return _reduce(builder, "fadd", ir.FloatType()(0), builder.fmul(*rows, flags=["fast"]))

    return numba.float32(left, numba.intp, right, numba.intp, axes), generate


def _lanes_from(typing: Any, rows: Any, row: Any, lowest: Any) -> Any:
    """A bit for each of the LANES values in rows[row] that is at least `lowest`."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        lanes = _load_row(context, builder, rows, values[0], values[1], LANES)
        first = builder.insert_element(lanes, values[2], ir.IntType(32)(0))
        bounds = builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), LANES)(None))
        return builder.bitcast(builder.fcmp_ordered(">=", lanes, bounds), ir.IntType(LANES))

    return numba.uint64(rows, numba.intp, numba.float32), generate


def _peak_of(typing: Any, rows: Any, row: Any) -> Any:
    """rows[row].max(), for LANES columns."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return _reduce(builder, "fmax", _load_row(context, builder, rows, values[0], values[1], LANES))

    return numba.float32(rows, numba.intp), generate


dot_rows, lanes_from, peak_of = map(intrinsic, (_dot_rows, _lanes_from, _peak_of))
