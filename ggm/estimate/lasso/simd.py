"""Four double- or eight single-precision numbers at a time, for kernels.

The lasso's loops are a few dozen entries long, where the compiler's own vectorising costs more in
set-up than it saves. A `Vector` value supports +, -, *, abs, max, min and the functions below. LLVM
maps it to the processor's instructions. Nothing here checks bounds: arrays are padded.

Vectors that are loaded or made "for" an array have that array's precision. Others are double.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import lower_builtin, models, register_model, type_callable

from ggm.core.arrays import Floats
from ggm.core.bare import address
from ggm.core.compiled import inner_loop, intrinsic

WIDTH = 4
Vector = Any
Tile = tuple[Vector, ...]

_INDEX = ir.IntType(32)


class _VectorType(types.Type):
    def __init__(self, dtype: Any, element: Any) -> None:
        self.dtype, self.width = dtype, WIDTH * 64 // dtype.bitwidth
        self.vector = ir.VectorType(element, self.width)
        self.suffix = f"v{self.width}f{dtype.bitwidth}"
        super().__init__(f"Vector({dtype})")


_DOUBLE = _VectorType(types.float64, ir.DoubleType())
_OF = {types.float64: _DOUBLE, types.float32: _VectorType(types.float32, ir.FloatType())}
register_model(_VectorType)(lambda manager, kind: models.PrimitiveModel(manager, kind, kind.vector))


def _define(operation: Callable[..., Any], instruction: str) -> None:
    @type_callable(operation)
    def typing(context: Any) -> Any:
        return lambda one, two: one if one == two and isinstance(one, _VectorType) else None

    @lower_builtin(operation, _VectorType, _VectorType)
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return getattr(builder, instruction)(*values, flags=["contract"])


_define(operator.add, "fadd")
_define(operator.sub, "fsub")
_define(operator.mul, "fmul")
type_callable(abs)(lambda _: lambda lanes: lanes if isinstance(lanes, _VectorType) else None)


@lower_builtin(abs, _VectorType)
def _absolute(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    return _call(builder, f"llvm.fabs.{signature.return_type.suffix}", values[0].type, *values)


def _load(builder: Any, place: Any, lanes: _VectorType) -> Any:
    pointer = builder.bitcast(place, lanes.vector.as_pointer())
    return builder.load(pointer, typ=lanes.vector, align=4)


def _call(builder: Any, name: str, result: Any, *values: Any, **options: Any) -> Any:
    kind = ir.FunctionType(result, [value.type for value in values])
    return builder.call(builder.module.declare_intrinsic(name, (), kind), values, **options)


def _pack(builder: Any, numbers: list[Any], lanes: _VectorType) -> Any:
    vector = ir.VectorType(numbers[0].type, lanes.width)(ir.Undefined)
    for lane, number in enumerate(numbers):
        vector = builder.insert_element(vector, number, _INDEX(lane))
    convert = builder.fpext if lanes is _DOUBLE else builder.fptrunc
    return vector if vector.type == lanes.vector else convert(vector, lanes.vector)


@intrinsic
def width_for(_: Any, array: Any) -> Any:
    """How many lanes there are."""
    return types.intp(array), lambda context, *_: context.get_constant(
        types.intp, _OF[array.dtype].width
    )


@intrinsic
def load(_: Any, array: Any, offset: Any) -> Any:
    """The lanes from array[offset] on, of a contiguous array."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return _load(builder, address(builder, *values), _OF[array.dtype])

    return _OF[array.dtype](array, types.intp), emit


@intrinsic
def store(_: Any, array: Any, offset: Any, lanes: Any) -> Any:
    """Write the lanes from array[offset] on."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        place = address(builder, *values[:2])
        builder.store(values[2], builder.bitcast(place, values[2].type.as_pointer()), align=4)

    return types.void(array, types.intp, _OF[array.dtype]), emit


@intrinsic
def prefetch(_: Any, array: Any, offset: Any) -> Any:
    """Ask for array[offset] ahead of its use. An offset past the end is harmless."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        place = builder.bitcast(address(builder, *values), _INDEX.as_pointer())
        _call(builder, "llvm.prefetch.p0", ir.VoidType(), place, *map(_INDEX, (0, 3, 1)))

    return types.void(array, types.intp), emit


@intrinsic
def repeat_for(_: Any, array: Any, number: Any) -> Any:
    """One number in every lane."""
    lanes = _OF[array.dtype]

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return _pack(builder, [values[1]] * lanes.width, lanes)

    return lanes(array, array.dtype), emit


@intrinsic
def repeat(_: Any, number: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return _pack(builder, [values[0]] * WIDTH, _DOUBLE)

    return _DOUBLE(types.float64), emit


@intrinsic
def pick_for(_: Any, array: Any, source: Any, indices: Any, at: Any) -> Any:
    """A vector of source[indices[at:]]."""
    lanes = _OF[array.dtype]

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        first, numbers = address(builder, *values[2:]), []
        for lane in range(lanes.width):
            index = builder.load(builder.gep(first, [_INDEX(lane)]))
            index = context.cast(builder, index, indices.dtype, types.intp)
            numbers.append(builder.load(address(builder, values[1], index)))
        return _pack(builder, numbers, lanes)

    return lanes(array, source, indices, types.intp), emit


@intrinsic
def if_above(_: Any, left: Any, right: Any, chosen: Any, otherwise: Any) -> Any:
    """In each lane, `chosen` if left > right, else `otherwise`."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.select(builder.fcmp_ordered(">", *values[:2]), *values[2:])

    return left(*[left] * 4), emit


@intrinsic
def flags_above(_: Any, left: Any, right: Any) -> Any:
    """A bit for each lane in which left > right."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        flags = builder.bitcast(builder.fcmp_ordered(">", *values), ir.IntType(left.width))
        return builder.zext(flags, ir.IntType(64))

    return types.uint64(left, left), emit


@intrinsic
def total(_: Any, lanes: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        name, element = f"llvm.vector.reduce.fadd.{lanes.suffix}", lanes.vector.element
        return _call(builder, name, element, element(-0.0), *values, fastmath=["fast"])

    return lanes.dtype(lanes), emit


@intrinsic
def largest(_: Any, lanes: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        name = f"llvm.vector.reduce.fmax.{lanes.suffix}"
        return _call(builder, name, lanes.vector.element, *values, fastmath=["fast"])

    return lanes.dtype(lanes), emit


@intrinsic
def load_tile(_: Any, array: Any, at: Any, stride: Any) -> Any:
    """A square of lanes, `stride` apart."""
    lanes = _OF[array.dtype]

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        place, rows = address(builder, *values[:2]), []
        for _ in range(lanes.width):
            rows.append(_load(builder, place, lanes))
            place = builder.gep(place, [values[2]])
        return context.make_tuple(builder, signature.return_type, rows)

    return types.UniTuple(lanes, lanes.width)(array, types.intp, types.intp), emit


@intrinsic
def transposed(_: Any, tile: Any) -> Any:
    """The columns of a square of lanes."""
    half = len(tile) // 2
    # Shuffles are cheap only within halves. So halves are swapped once, and then woven.
    halves = [[*range(at, at + half), *range(at + 2 * half, at + 3 * half)] for at in (0, half)]
    weaves = [
        [
            at + start + lane // 2 + lane % 2 * 2 * half
            for start in (0, half)
            for lane in range(half)
        ]
        for at in (0, half // 2)
    ]

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        def mix(rows: list[Any], pair: int, lanes: list[int]) -> Any:
            pattern = ir.VectorType(_INDEX, len(tile))(lanes)
            return builder.shuffle_vector(rows[pair], rows[pair + len(rows) // 2], pattern)

        rows, columns = [builder.extract_value(*values, row) for row in range(len(tile))], []
        for lanes in halves:
            part = [mix(rows, pair, lanes) for pair in range(half)]
            for _ in range(half // 2):
                part = [mix(part, pair, weave) for pair in range(half // 2) for weave in weaves]
            columns += part
        return context.make_tuple(builder, tile, columns)

    return tile(tile), emit


@inner_loop
def store_tile(array: Floats, at: int, stride: int, tile: Tile) -> None:
    for row in range(len(tile)):
        store(array, at + row * stride, tile[row])


@inner_loop
def steps(start: int, stop: int) -> range:
    """The aligned offsets whose lanes cover `start` to `stop`."""
    return range(start & -WIDTH, stop, WIDTH)


@inner_loop
def steps_for(array: Floats, start: int, stop: int) -> range:
    return range(start & -width_for(array), stop, width_for(array))
