"""Arrays, `range`, `max` and `min` as kernels have them, cut down to compile fast.

numba's own arrays take dozens of instructions to index and up to nine fields to pass. A bare array
is an address and a shape. It can be indexed by integers from 0, unchecked, and has `len` and
`shape`. Fewer indices than dimensions give a row. 32-bit integers are read as `intp`.
A `range` can only be looped over, and `max` and `min` take two numbers or SIMD vectors.
"""

import operator
from types import FunctionType
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.datamodel import default_manager
from numba.core.typing.templates import AttributeTemplate
from numba.extending import (
    infer_getattr,
    intrinsic,
    lower_builtin,
    lower_getattr,
    models,
    register_model,
    type_callable,
)

_NAMED_TUPLE: Any = types.BaseNamedTuple
_SMALL_INTEGERS = types.int32, types.uint32


class BareArray(types.Type):
    def __init__(self, dtype: Any, ndim: int) -> None:
        self.dtype, self.ndim = dtype, ndim
        entry = default_manager.lookup(dtype).get_data_type()
        self.fields = entry.as_pointer(), *[cgutils.intp_t] * ndim
        super().__init__(f"bare({dtype}, {ndim}d)")


class _Range(types.SimpleIterableType):
    """Its start, stop and step."""

    fields = (cgutils.intp_t,) * 3


class _Counter(types.SimpleIteratorType):
    """A range in use: where its next number is kept, its stop and its step."""

    fields = cgutils.intp_t.as_pointer(), cgutils.intp_t, cgutils.intp_t


@register_model(BareArray)
@register_model(_Range)
@register_model(_Counter)
def _model(manager: Any, kind: Any) -> Any:
    return models.PrimitiveModel(manager, kind, ir.LiteralStructType(kind.fields))


def bare_type(kind: Any) -> Any:
    """The type of an argument once its arrays are bare, also those in a named tuple."""
    if isinstance(kind, _NAMED_TUPLE):
        return types.BaseTuple.from_types(list(map(bare_type, kind)), kind.instance_class)
    if not isinstance(kind, types.Array):
        return types.unliteral(kind)
    if kind.layout != "C":
        raise TypeError("A kernel's arrays must be contiguous, with their rows in order.")
    return BareArray(kind.dtype, kind.ndim)


def bare_value(context: Any, builder: Any, kind: Any, value: Any) -> Any:
    """The value that goes with `bare_type`."""
    bare = bare_type(kind)
    if isinstance(kind, types.Array):
        array = context.make_array(kind)(context, builder, value)
        fields = [array.data, *cgutils.unpack_tuple(builder, array.shape)]
        return cgutils.make_anonymous_struct(builder, fields)
    if isinstance(kind, _NAMED_TUPLE) and bare != kind:
        parts = zip(kind, cgutils.unpack_tuple(builder, value), strict=True)
        return context.make_tuple(builder, bare, [bare_value(context, builder, *f) for f in parts])
    return value


def address(builder: Any, array: Any, offset: Any) -> Any:
    """That of the entry `offset` places from the first, counting through the rows."""
    return builder.gep(builder.extract_value(array, 0), [offset], inbounds=True)


def _shape(builder: Any, array: Any) -> list[Any]:
    return [builder.extract_value(array, field) for field in range(1, len(array.type))]


def _locate(context: Any, builder: Any, kinds: Any, values: Any) -> list[Any]:
    """The address and the shape of array[index]."""
    (array, index), shape = values[:2], _shape(builder, values[0])
    several = isinstance(kinds[1], types.BaseTuple)
    indices = cgutils.unpack_tuple(builder, index) if several else [index]
    offset = indices[0]
    for axis in range(1, len(shape)):
        offset = builder.mul(offset, shape[axis], flags=["nsw"])
        if axis < len(indices):
            offset = builder.add(offset, indices[axis], flags=["nsw"])
    return [address(builder, array, offset), *shape[len(indices) :]]


def _item_signature(array: Any, index: Any) -> Any:
    if not isinstance(array, BareArray):
        return None
    several = isinstance(index, types.BaseTuple)
    if not all(isinstance(part, types.Integer) for part in (index if several else [index])):
        return None
    left = array.ndim - (len(index) if several else 1)
    number = types.intp if array.dtype in _SMALL_INTEGERS else array.dtype
    item = BareArray(array.dtype, left) if left else number
    return item(array, types.UniTuple(types.intp, len(index)) if several else types.intp)


type_callable(operator.getitem)(lambda _: _item_signature)


@type_callable(operator.setitem)
def _type_setitem(_: Any) -> Any:
    def signature(array: Any, index: Any, value: Any) -> Any:
        item = _item_signature(array, index)
        return item and types.void(*item.args, array.dtype)

    return signature


@lower_builtin(operator.getitem, BareArray, types.Any)
def _getitem(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    place, *shape = _locate(context, builder, signature.args, values)
    if shape:
        return cgutils.make_anonymous_struct(builder, [place, *shape])
    dtype = signature.args[0].dtype
    item = context.unpack_value(builder, dtype, place)
    return context.cast(builder, item, dtype, signature.return_type)


@lower_builtin(operator.setitem, BareArray, types.Any, types.Any)
def _setitem(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    (place,) = _locate(context, builder, signature.args, values)
    context.pack_value(builder, signature.args[2], values[2], place)
    return context.get_dummy_value()


type_callable(len)(lambda _: lambda array: types.intp if isinstance(array, BareArray) else None)
lower_builtin(len, BareArray)(lambda context, builder, _, values: _shape(builder, *values)[0])


@infer_getattr
class _Attributes(AttributeTemplate):
    key = BareArray

    def resolve_shape(self, array: BareArray) -> Any:
        return types.UniTuple(types.intp, array.ndim)


@lower_getattr(BareArray, "shape")
def _get_shape(context: Any, builder: Any, kind: Any, array: Any) -> Any:
    return cgutils.pack_array(builder, _shape(builder, array))


@intrinsic
def _range(_: Any, first: Any, stop: Any = None, step: Any = None) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        start, end = values[:2] if stop else (cgutils.intp_t(0), values[0])
        fields = start, end, values[2] if step else cgutils.intp_t(1)
        return cgutils.make_anonymous_struct(builder, fields)

    kind = _Range("bare range", _Counter("bare counter", types.intp))
    return kind(*(types.intp if given else types.none for given in (first, stop, step))), emit


@lower_builtin("getiter", _Range)
def _start_counting(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    start, *rest = cgutils.unpack_tuple(builder, values[0], 3)
    counter = cgutils.alloca_once_value(builder, start)
    return cgutils.make_anonymous_struct(builder, [counter, *rest])


@lower_builtin("iternext", _Counter)
def _count(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    counter, stop, step = cgutils.unpack_tuple(builder, values[0], 3)
    number, compare = builder.load(counter), builder.icmp_signed
    builder.store(builder.add(number, step, flags=["nsw"]), counter)
    rising = compare(">", step, step.type(0))
    going = builder.select(rising, compare("<", number, stop), compare(">", number, stop))
    return cgutils.make_anonymous_struct(builder, [number, going])


def _extreme(comparison: str) -> Any:
    def choose(typing: Any, one: Any, two: Any) -> Any:
        kind = typing.unify_pairs(one, two)

        def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            compare = builder.icmp_signed if kind == types.intp else builder.fcmp_ordered
            return builder.select(compare(comparison, values[1], values[0]), values[1], values[0])

        return kind(kind, kind), emit

    return intrinsic(choose)


_BUILTINS = {"bare_range": _range, "bare_max": _extreme(">"), "bare_min": _extreme("<")}


def with_bare_builtins(function: Any) -> Any:
    """A copy that calls the `range`, `max` and `min` above. numba lets no global be named range."""
    code = function.__code__
    names = (f"bare_{name}" if f"bare_{name}" in _BUILTINS else name for name in code.co_names)
    return FunctionType(code.replace(co_names=tuple(names)), function.__globals__ | _BUILTINS)
