"""Vectors of float32 values for the compiled loops. Numba would leave those loops scalar, and far slower.

Vectors take +, -, * and /, with each other or with a number. No index is checked.
"""

import math
import operator
from collections.abc import Callable
from typing import Any

import numba
from llvmlite import binding, ir
from numba.core.cgutils import get_or_insert_function
from numba.extending import intrinsic, models, overload, register_model

from spkver.gmm.model import CACHE_LINE

# Four registers of AVX-512 or of Arm's NEON, or two of AVX2, which has half as many.
LANES = 64 if "+avx512f" in (numba.config.CPU_FEATURES or binding.get_host_cpu_features().flatten()) else 16
NEGLIGIBLE = -40.0  # exp goes no lower; tinier values would slow later products as denormals
# 2^x between -1/2 and 1/2, to 2e-7. Fitted for the least greatest relative error; highest power first.
POWER_OF_TWO_SERIES = (0.00132647352, 0.00967151753, 0.0555073377, 0.24022242, 0.693146978, 1.0)

FLOAT, INT = ir.FloatType(), ir.IntType(32)
FAST = ["fast"]


class _Vector(numba.types.Type):  # type: ignore[misc]
    def __init__(self, width: int) -> None:
        super().__init__(f"vector{width}")
        self.width = width


@register_model(_Vector)
class _VectorModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: _Vector) -> None:
        super().__init__(manager, kind, ir.VectorType(FLOAT, kind.width))


VECTOR = _Vector(LANES)


def _generated(signature: Any, build: Callable[..., Any]) -> Any:
    """What an intrinsic returns, for code that `build(builder, *values)` makes."""
    return signature, lambda context, builder, _, values: build(builder, *values)


def _call(builder: Any, name: str, result: Any, *operands: Any) -> Any:
    """One of LLVM's functions, in its version for the last operand's type."""
    last = operands[-1].type
    name = f"llvm.{name}.{f'v{last.count}' if isinstance(last, ir.VectorType) else ''}f32"
    function = get_or_insert_function(builder.module, ir.FunctionType(result, [one.type for one in operands]), name)
    return builder.call(function, operands, fastmath=FAST)


def _repeated(builder: Any, value: Any, width: int = LANES) -> Any:
    first = builder.insert_element(ir.VectorType(value.type, width)(ir.Undefined), value, INT(0))
    return builder.shuffle_vector(first, first, ir.VectorType(INT, width)(None))


def _address(context: Any, builder: Any, kind: Any, values: Any, width: int) -> Any:
    """Of matrix[row, column], for `values` that are those three."""
    assert kind.dtype == numba.float32 and kind.layout == "C"
    array = context.make_array(kind)(context, builder, values[0])
    offset = builder.add(builder.mul(values[1], builder.extract_value(array.shape, 1)), values[2])
    return builder.bitcast(builder.gep(array.data, [offset]), ir.VectorType(FLOAT, width).as_pointer())


def _loader(width: int) -> Any:
    def load(typing: Any, matrix: Any, row: Any, column: Any) -> Any:
        """matrix[row, column : column + width]"""

        def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            return builder.load(_address(context, builder, matrix, values, width), align=4)

        return _Vector(width)(matrix, numba.intp, numba.intp), generate

    return intrinsic(load)


def _store(typing: Any, matrix: Any, row: Any, column: Any, vector: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        builder.store(values[3], _address(context, builder, matrix, values, vector.width), align=4)
        return context.get_dummy_value()

    return numba.void(matrix, numba.intp, numba.intp, vector), generate


def _splat(typing: Any, value: Any) -> Any:
    """The value in every lane."""
    return _generated(VECTOR(numba.float32), _repeated)


def _lane_by_lane(operation: Callable[[Any, Any, Any], Any]) -> Any:
    """An intrinsic of two vectors or numbers. Beside a vector, a number stands in every lane."""

    def typed(typing: Any, a: Any, b: Any) -> Any:
        kinds = [kind if isinstance(kind, _Vector) else numba.float32 for kind in (a, b)]
        result = kinds[isinstance(b, _Vector)]

        def build(builder: Any, *values: Any) -> Any:
            pairs = zip(values, kinds, strict=True)
            return operation(
                builder, *(x if kind == result else _repeated(builder, x, result.width) for x, kind in pairs)
            )

        return _generated(result(*kinds), build)

    return intrinsic(typed)


def _peak_of(typing: Any, vector: Any) -> Any:
    return _generated(numba.float32(VECTOR), lambda builder, x: _call(builder, "vector.reduce.fmax", FLOAT, x))


def _sum_lanes(builder: Any, vector: Any) -> Any:
    return _call(builder, "vector.reduce.fadd", FLOAT, FLOAT(0), vector)


def _total_of(typing: Any, vector: Any) -> Any:
    return _generated(numba.float32(VECTOR), _sum_lanes)


def _first_lane_with(typing: Any, vector: Any, value: Any) -> Any:
    """Always a lane, even among NaNs."""

    def build(builder: Any, lanes: Any, wanted: Any) -> Any:
        bits = builder.bitcast(builder.fcmp_ordered("==", lanes, _repeated(builder, wanted)), ir.IntType(LANES))
        lane = builder.and_(builder.cttz(bits, ir.IntType(1)(0)), bits.type(LANES - 1))
        return builder.zext(lane, ir.IntType(64))

    return _generated(numba.uint64(VECTOR, numba.float32), build)


def _with_lane(typing: Any, vector: Any, lane: Any, value: Any) -> Any:
    """The vector with one lane changed."""

    def build(builder: Any, lanes: Any, number: Any, new: Any) -> Any:
        numbers = ir.VectorType(INT, LANES)(list(range(LANES)))
        return builder.select(
            builder.icmp_signed("==", numbers, _repeated(builder, number)), _repeated(builder, new), lanes
        )

    return _generated(VECTOR(VECTOR, numba.int32, numba.float32), build)


def _exp_nonpositive(typing: Any, x: Any) -> Any:
    """exp(x) for x <= 0, of a float32 or lane by lane. The library's exp is a call, which cannot be vectorised."""
    kind = x if isinstance(x, _Vector) else numba.float32

    def build(builder: Any, value: Any) -> Any:
        floats, ints = value.type, INT if kind == numba.float32 else ir.VectorType(INT, x.width)
        twos = builder.fmul(
            _call(builder, "maxnum", floats, value, floats(NEGLIGIBLE)), floats(math.log2(math.e)), flags=FAST
        )
        whole = _call(builder, "rint", floats, twos)
        rest, series = builder.fsub(twos, whole, flags=FAST), floats(POWER_OF_TWO_SERIES[0])
        for coefficient in POWER_OF_TWO_SERIES[1:]:
            series = _call(builder, "fmuladd", floats, series, rest, floats(coefficient))
        exponent = builder.shl(builder.fptosi(whole, ints), ints(23))
        return builder.bitcast(builder.add(builder.bitcast(series, ints), exponent), floats)

    return _generated(kind(kind), build)


def _dot_rows(typing: Any, left: Any, left_row: Any, right: Any, right_row: Any, axes: Any) -> Any:
    """left[left_row] @ right[right_row], for matrices of len(axes) columns."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        start = values[1].type(0)
        places = [_address(context, builder, signature.args[i], [*values[i : i + 2], start], len(axes)) for i in (0, 2)]
        return _sum_lanes(builder, builder.fmul(*(builder.load(place, align=4) for place in places), flags=FAST))

    return numba.float32(left, numba.intp, right, numba.intp, axes), generate


def _define_operator(symbol: Any, instruction: str) -> None:
    apply = _lane_by_lane(lambda builder, x, y: getattr(builder, instruction)(x, y, flags=FAST))

    def for_vectors(a: Any, b: Any) -> Any:
        def implementation(a: Any, b: Any) -> Any:
            return apply(a, b)

        return implementation if isinstance(a, _Vector) or isinstance(b, _Vector) else None

    overload(symbol, jit_options={"forceinline": True})(for_vectors)


_define_operator(operator.add, "fadd")
_define_operator(operator.sub, "fsub")
_define_operator(operator.mul, "fmul")
_define_operator(operator.truediv, "fdiv")
larger = _lane_by_lane(lambda builder, x, y: _call(builder, "maxnum", x.type, x, y))
smaller = _lane_by_lane(lambda builder, x, y: _call(builder, "minnum", x.type, x, y))
load, load_line, store, splat = _loader(LANES), _loader(CACHE_LINE), intrinsic(_store), intrinsic(_splat)
peak_of, total_of, first_lane_with, with_lane = map(intrinsic, (_peak_of, _total_of, _first_lane_with, _with_lane))
exp_nonpositive, dot_rows = map(intrinsic, (_exp_nonpositive, _dot_rows))
