"""A 64-byte vector type for Numba kernels, and bit counting.

LLVM maps a vector to one AVX-512, two AVX2 or four NEON registers, so the same source runs on each.
Only `look_up` names a processor's own instructions. Numba does not notice edits to this file in the
kernels that it has cached: delete the `__pycache__` folders after changing it.
"""

import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import extending, types
from numba.core import cgutils
from numba.extending import lower_builtin, models, register_model, type_callable

VECTOR_BYTES = 64
# For each processor feature, the width and name of its byte shuffle. LLVM does not pick it itself.
_SHUFFLES = {
    "+avx512bw": (64, "llvm.x86.avx512.pshuf.b.512"),
    "+avx2": (32, "llvm.x86.avx2.pshuf.b"),
}

# An intrinsic is called without its first parameter, which a type checker cannot follow.
intrinsic: Callable[[Any], Any] = extending.intrinsic


class Vector(types.Type):
    """The Numba type of `VECTOR_BYTES` of `dtype` values, held in registers."""

    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        self.lanes = 8 * VECTOR_BYTES // dtype.bitwidth
        super().__init__(name=f"Vector({dtype})")


@register_model(Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: Vector) -> None:
        element = manager.lookup(vector.dtype).get_value_type()
        super().__init__(manager, vector, ir.VectorType(element, vector.lanes))


def aligned_empty(shape: tuple[int, ...], dtype: Any) -> np.ndarray:
    """Return an array to fill, aligned: a vector across two cache lines loads slowly."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    memory = np.empty(size + VECTOR_BYTES, np.uint8)
    return memory[-memory.ctypes.data % VECTOR_BYTES :][:size].view(dtype).reshape(shape)


def _call(builder: Any, name: str, result: Any, *args: Any) -> Any:
    signature = ir.FunctionType(result, [arg.type for arg in args])
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, name), args)


def _calling(name: str, *more: Any) -> Any:
    """Emit a call of an LLVM function whose result has the type of its first argument."""
    return lambda context, builder, _, args: _call(builder, name, args[0].type, *args, *more)


def _picked(builder: Any, lanes: Any, first: Any, second: Any = None) -> Any:
    """Emit a vector of the chosen `lanes`. The lanes of `second` are numbered after `first`'s."""
    order = ir.VectorType(ir.IntType(32), len(lanes))(list(lanes))
    return builder.shuffle_vector(first, first if second is None else second, order)


def _address(context: Any, builder: Any, array_type: Any, array: Any, offset: Any) -> Any:
    data = context.make_array(array_type)(context, builder, array).data
    vector = context.get_value_type(Vector(array_type.dtype))
    return builder.bitcast(builder.gep(data, [offset]), vector.as_pointer())


def emit_load(context: Any, builder: Any, array_type: Any, array: Any, offset: Any) -> Any:
    """Emit the instructions of `load`, for use inside another intrinsic."""
    vector = context.get_value_type(Vector(array_type.dtype))
    return builder.load(_address(context, builder, array_type, array, offset), align=1, typ=vector)


@intrinsic
def load(_: Any, array: Any, offset: Any) -> Any:
    """Read the vector that starts at element `offset` of a contiguous array."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return emit_load(context, builder, array, *args)

    return Vector(array.dtype)(array, types.intp), emit


@intrinsic
def store(_: Any, array: Any, offset: Any, vector: Any) -> Any:
    """Write `vector` at element `offset` of a contiguous array."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        builder.store(args[2], _address(context, builder, array, *args[:2]), align=1)

    return types.void(array, types.intp, vector), emit


@intrinsic
def store_bytes(_: Any, array: Any, offset: Any, vector: Any, cap: Any) -> Any:
    """Write a float vector with no negative lane as bytes, rounded down and at most `cap`."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        first = builder.insert_element(args[2], args[3], ir.IntType(32)(0))
        most = _picked(builder, [0] * vector.lanes, first)
        capped = builder.select(builder.fcmp_ordered("<", args[2], most), args[2], most)
        whole = builder.fptosi(capped, ir.VectorType(ir.IntType(32), vector.lanes))
        small = builder.trunc(whole, ir.VectorType(ir.IntType(8), vector.lanes))
        address = _address(context, builder, array, *args[:2])
        builder.store(small, builder.bitcast(address, small.type.as_pointer()), align=1)

    return types.void(array, types.intp, vector, vector.dtype), emit


@intrinsic
def prefetch(_: Any, array: Any, offset: Any) -> Any:
    """Start fetching element `offset` of a contiguous array into the cache."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        address = builder.bitcast(_address(context, builder, array, *args), cgutils.voidptr_t)
        hints = map(ir.IntType(32), (0, 3, 1))  # for reading, high locality, data cache
        _call(builder, "llvm.prefetch.p0", ir.VoidType(), address, *hints)

    return types.void(array, types.intp), emit


@intrinsic
def splat(_: Any, value: Any) -> Any:
    """Repeat `value` in every lane."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        vector = context.get_value_type(signature.return_type)
        first = builder.insert_element(vector(ir.Undefined), args[0], ir.IntType(32)(0))
        return _picked(builder, [0] * vector.count, first)

    return Vector(value)(value), emit


@intrinsic
def multiply_add(_: Any, a: Any, b: Any, c: Any) -> Any:
    """Return ``a * b + c`` for float vectors, fused where the processor can."""
    return a(a, b, c), _calling(f"llvm.fmuladd.v{a.lanes}f{a.dtype.bitwidth}")


@intrinsic
def square_root(_: Any, a: Any) -> Any:
    """Return the square root of each lane of a float vector."""
    return a(a), _calling(f"llvm.sqrt.v{a.lanes}f{a.dtype.bitwidth}")


@intrinsic
def lane_sum(_: Any, a: Any) -> Any:
    """Add up the lanes of a float vector, pairwise and in a fixed order."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        total, width = args[0], a.lanes
        while width := width // 2:
            low, high = (_picked(builder, range(at, at + width), total) for at in (0, width))
            total = builder.fadd(low, high)
        return builder.extract_element(total, ir.IntType(32)(0))

    return a.dtype(a), emit


@intrinsic
def capped_sum(_: Any, a: Any, b: Any) -> Any:
    """Add two unsigned vectors; a lane that would overflow gets the largest value."""
    return a(a, b), _calling(f"llvm.uadd.sat.v{a.lanes}i{a.dtype.bitwidth}")


@intrinsic
def minimum(_: Any, a: Any, b: Any) -> Any:
    """Return the smaller of each lane of two unsigned vectors."""
    return a(a, b), _calling(f"llvm.umin.v{a.lanes}i{a.dtype.bitwidth}")


@intrinsic
def widen(_: Any, a: Any) -> Any:
    """Return the two halves of a vector of bytes, as vectors of uint16."""
    wide = Vector(types.uint16)

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        halves = (_picked(builder, range(at, at + wide.lanes), args[0]) for at in (0, wide.lanes))
        widened = [builder.zext(half, context.get_value_type(wide)) for half in halves]
        return context.make_tuple(builder, signature.return_type, widened)

    return types.UniTuple(wide, 2)(a), emit


@intrinsic
def look_up(_: Any, array: Any, offset: Any, indices: Any) -> Any:
    """Return ``array[offset + indices]`` for an array of bytes and a vector of indices below 16."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        features = context.codegen().magic_tuple()[2].split(",")
        width, name = next((how for need, how in _SHUFFLES.items() if need in features), (16, ""))
        row = ir.VectorType(ir.IntType(8), 16)
        address = builder.bitcast(_address(context, builder, array, *args[:2]), row.as_pointer())
        table = _picked(
            builder, [*range(16)] * (width // 16), builder.load(address, align=1, typ=row)
        )

        def found(start: int, size: int) -> Any:
            if size > width:
                halves = found(start, size // 2), found(start + size // 2, size // 2)
                return _picked(builder, range(size), *halves)
            out = part = _picked(builder, range(start, start + size), args[2])
            if name:
                return _call(builder, name, table.type, table, part)
            for lane in map(ir.IntType(32), range(size)):
                entry = builder.extract_element(table, builder.extract_element(part, lane))
                out = builder.insert_element(out, entry, lane)
            return out

        return found(0, VECTOR_BYTES)

    return indices(array, types.intp, indices), emit


@intrinsic
def any_set(_: Any, vector: Any) -> Any:
    """Tell whether an integer vector has a bit set."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        whole = builder.bitcast(args[0], ir.IntType(8 * VECTOR_BYTES))
        return builder.icmp_unsigned("!=", whole, whole.type(0))

    return types.boolean(vector), emit


@intrinsic
def lanes_above(_: Any, a: Any, b: Any) -> Any:
    """Return an integer whose bit i tells whether lane i of `a` exceeds that of `b`."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        floats = isinstance(a.dtype, types.Float)
        above = (builder.fcmp_ordered if floats else builder.icmp_unsigned)(">", *args)
        return builder.zext(builder.bitcast(above, ir.IntType(a.lanes)), ir.IntType(64))

    return types.uint64(a, b), emit


@intrinsic
def popcount(_: Any, word: Any) -> Any:
    """Count the set bits of a 64-bit word."""
    return types.int64(types.uint64), _calling("llvm.ctpop.i64")


@intrinsic
def lowest_bit(_: Any, word: Any) -> Any:
    """Return the position of the lowest set bit of a 64-bit word."""
    return types.int64(types.uint64), _calling("llvm.cttz.i64", cgutils.false_bit)


def _define(function: Any, instruction: str) -> None:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        floats = isinstance(signature.return_type.dtype, types.Float)
        return getattr(builder, "f" * floats + instruction)(*args)

    type_callable(function)(
        lambda context: lambda a, b: a if isinstance(a, Vector) and a == b else None
    )
    lower_builtin(function, Vector, Vector)(emit)


# Bitwise operators are for integer vectors, and division is for float vectors.
_define(operator.and_, "and_")
_define(operator.or_, "or_")
_define(operator.xor, "xor")
_define(operator.lshift, "shl")
_define(operator.rshift, "lshr")
_define(operator.add, "add")
_define(operator.sub, "sub")
_define(operator.mul, "mul")
_define(operator.truediv, "div")
