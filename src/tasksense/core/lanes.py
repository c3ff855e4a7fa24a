"""A Numba value that holds one number for each of `WIDTH` readings.

Numba's automatic vectoriser cannot keep a sum in registers across a loop whose length is known
only at run time, and every hot loop here is of that kind. Lanes are plain LLVM vectors, so they
compile for any processor. They add, subtract, multiply and divide with each other and with
scalars. Arrays that hold lanes are C-contiguous with a last axis of `WIDTH`. An index that names
every axis loads and stores a plain number, so one kernel can serve for both.
"""

import math
import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import extending, types
from numba.core import cgutils
from numba.extending import models, overload, register_model

intrinsic: Callable[[Any], Any] = extending.intrinsic  # its own annotations do not fit kernels

WIDTH = 32
_FUSE = ("contract",)


class Lanes(types.Type):
    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        super().__init__(name=f"Lanes({dtype})")


@register_model(Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: Lanes) -> None:
        element = manager.lookup(lanes.dtype).get_value_type()
        super().__init__(manager, lanes, ir.VectorType(element, WIDTH))


def _held(array: Any, index: Any) -> Any:
    """The type of `array[index]`."""
    return (
        array.dtype if len(getattr(index, "types", [index])) == array.ndim else Lanes(array.dtype)
    )


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    array_type, index_type = signature.args[:2]
    if hasattr(index_type, "types"):
        index = zip(cgutils.unpack_tuple(builder, arguments[1]), index_type.types, strict=True)
    else:
        index = zip([arguments[1]], [index_type], strict=True)
    position = [context.cast(builder, value, kind, types.intp) for value, kind in index]
    array = context.make_array(array_type)(context, builder, arguments[0])
    shape = cgutils.unpack_tuple(builder, array.shape)
    offset = position[0]
    for size, step in zip(shape[1 : len(position)], position[1:], strict=True):
        offset = builder.add(builder.mul(offset, size), step)
    held = _held(array_type, index_type)
    offset = builder.mul(offset, offset.type(WIDTH if isinstance(held, Lanes) else 1))
    first = builder.gep(array.data, [offset])
    return builder.bitcast(first, context.get_value_type(held).as_pointer())


def _spread(context: Any, builder: Any, value: Any, kind: Any, lanes: Lanes) -> Any:
    if isinstance(kind, Lanes):
        return value
    empty = context.get_value_type(lanes)(ir.Undefined)
    scalar = context.cast(builder, value, kind, lanes.dtype)
    first = builder.insert_element(empty, scalar, ir.IntType(32)(0))
    return builder.shuffle_vector(first, empty, ir.VectorType(ir.IntType(32), WIDTH)(None))


def _builtin(builder: Any, name: str, lanes: Any, returns: Any, arguments: list[Any]) -> Any:
    kind = ir.FunctionType(returns, [argument.type for argument in arguments])
    form = f"v{WIDTH}f{lanes.dtype.bitwidth}" if isinstance(lanes, Lanes) else f"f{lanes.bitwidth}"
    full_name = f"llvm.{name}.{form}"
    function = cgutils.get_or_insert_function(builder.module, kind, full_name)
    return builder.call(function, arguments, fastmath=("reassoc",))


@intrinsic
def load(_: Any, array: Any, index: Any) -> Any:
    """`array[index]`, where `index` names every axis but the last."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, signature, arguments), align=1)

    return _held(array, index)(array, index), generate


@intrinsic
def store(_: Any, array: Any, index: Any, value: Any) -> Any:
    """`array[index] = value`."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(arguments[2], _address(context, builder, signature, arguments), align=1)

    return types.none(array, index, _held(array, index)), generate


@intrinsic
def repeat(_: Any, scalar: Any) -> Any:
    """The same float in every lane."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return _spread(context, builder, arguments[0], scalar, signature.return_type)

    return Lanes(scalar)(scalar), generate


def _elementwise(combine: Callable[[Any, Any, Any], Any]) -> Any:
    @intrinsic
    def operation(_: Any, left: Any, right: Any) -> Any:
        lanes = left if isinstance(left, Lanes) else right

        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            pairs = zip(arguments, signature.args, strict=True)
            return combine(builder, *(_spread(context, builder, *pair, lanes) for pair in pairs))

        return lanes(left, right), generate

    return operation


def _define_operator(instruction: str, *symbols: Any) -> None:
    operation = _elementwise(lambda builder, a, b: getattr(builder, instruction)(a, b, flags=_FUSE))

    def choose(left, right):  # type: ignore[no-untyped-def]  # Numba compares the signatures
        if isinstance(left, Lanes) or isinstance(right, Lanes):
            return lambda left, right: operation(left, right)
        return None

    for symbol in symbols:
        overload(symbol, inline="always")(choose)


_define_operator("fadd", operator.add, operator.iadd)
_define_operator("fsub", operator.sub, operator.isub)
_define_operator("fmul", operator.mul, operator.imul)
_define_operator("fdiv", operator.truediv)

maximum = _elementwise(lambda builder, a, b: builder.select(builder.fcmp_ordered(">", a, b), a, b))


@intrinsic
def total(_: Any, lanes: Any) -> Any:
    """The sum over the lanes."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        zero = context.get_constant(lanes.dtype, -0.0)
        return _builtin(builder, "vector.reduce.fadd", lanes, zero.type, [zero, arguments[0]])

    return lanes.dtype(lanes), generate


def _function(name: str) -> Any:
    @intrinsic
    def function(_: Any, lanes: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            return _builtin(builder, name, lanes, arguments[0].type, [arguments[0]])

        return lanes(lanes), generate

    return function


log, sqrt = _function("log"), _function("sqrt")


@intrinsic
def exp(_: Any, lanes: Any) -> Any:
    """e^x to rounding, for |x| <= 80 (700 in float64): a power of two times a Taylor polynomial."""
    bits = lanes.dtype.bitwidth
    fraction_bits, bias, degree = (23, 127, 6) if bits == 32 else (52, 1023, 12)

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        (x,) = arguments
        integers = ir.VectorType(ir.IntType(bits), WIDTH)

        def times_plus(a: Any, b: Any, c: float | Any) -> Any:
            addend = x.type([c] * WIDTH) if isinstance(c, float) else c
            return builder.fadd(builder.fmul(a, b, flags=_FUSE), addend, flags=_FUSE)

        # Adding this rounds to an integer, and leaves its biased value in the lowest bits.
        rounder = 1.5 * 2.0**fraction_bits + bias
        shifted = times_plus(x, x.type([1 / math.log(2)] * WIDTH), rounder)
        power = builder.fsub(shifted, x.type([rounder] * WIDTH))
        rest = times_plus(power, x.type([-math.log(2)] * WIDTH), x)
        series = x.type([1 / math.factorial(degree)] * WIDTH)
        for order in reversed(range(degree)):
            series = times_plus(series, rest, 1 / math.factorial(order))
        scale = builder.shl(builder.bitcast(shifted, integers), integers([fraction_bits] * WIDTH))
        return builder.fmul(series, builder.bitcast(scale, x.type))

    return lanes(lanes), generate
