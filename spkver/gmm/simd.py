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
    """maxima[:] = grids[frame].max(axis=0), for grids of shape (frames, rows, LANES)."""
    for lane in range(len(maxima)):
        maxima[lane] = IMPOSSIBLE
    for row in range(grids.shape[1]):
        for lane in range(len(maxima)):
            maxima[lane] = max(maxima[lane], grids[frame, row, lane])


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


def _best_lane(typing: Any, maxima: Any) -> Any:
    """maxima.argmax(), for LANES values."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        bits = ir.IntType(LANES)
        lanes = _load_row(context, builder, maxima, values[0], bits(0), LANES)
        peak = builder.insert_element(lanes, _reduce(builder, "fmax", lanes), bits(0))
        peaks = builder.shuffle_vector(peak, peak, ir.VectorType(ir.IntType(32), LANES)([0] * LANES))
        first = builder.cttz(builder.bitcast(builder.fcmp_ordered("==", lanes, peaks), bits), ir.IntType(1)(0))
        return builder.and_(first, bits(LANES - 1))  # stays in range even among NaNs

    return numba.int64(maxima), generate


dot_rows, best_lane = intrinsic(_dot_rows), intrinsic(_best_lane)
