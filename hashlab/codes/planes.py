"""Bit-sliced codes: Hamming distances from one query to 512 codes at once.

A *tile* stores 512 codes by bit: plane j is one vector that holds bit j of each. Adding planes with
carry-save adders counts, for all 512 codes, in plain AND, OR and XOR.

With B bits, a code x and a query q, only the planes where q is 1 are added, or those where it is 0
if they are fewer. If c counts the code's ones among them, the *score* is ``s = B - |x| + 2c``, and
the distance is ``|q| + B - s`` in the first case and ``|q| - B + s`` in the second. So at most half
of the database is read. Each tile stores the binary digits of ``B - |x|`` to start the sum from.

A tile's planes, in order: the B bits, one plane of zeros, the digits.
"""

from typing import Any

import numpy as np
from numba import types
from numba.core import cgutils

from .._runtime.jit import allocating_kernel, inlined
from .._runtime.simd import (
    VECTOR_BYTES,
    Vector,
    aligned_empty,
    emit_load,
    intrinsic,
    load,
    popcount,
    splat,
    store,
)
from .packing import as_words

LANES = VECTOR_BYTES // 8
TILE = 64 * LANES


def score_digits(n_bits: int) -> tuple[int, ...]:
    """Return one zero for each binary digit of a score; Numba compiles a kernel for each length."""
    return (0,) * max(5, (3 * n_bits // 2).bit_length())


def to_tiles(codes: np.ndarray) -> np.ndarray:
    """Slice packed codes into tiles, of shape (n_tiles, n_planes, LANES)."""
    n_bits = 8 * codes.shape[1]
    shape = (-(-len(codes) // TILE), n_bits + 1 + len(score_digits(n_bits)), LANES)
    tiles = aligned_empty(shape, np.uint64)
    _fill_tiles(as_words(codes), n_bits, tiles)
    return tiles


@allocating_kernel
def _fill_tiles(words: np.ndarray, n_bits: int, tiles: np.ndarray) -> None:
    n_words = words.shape[1]
    square = np.empty((64, LANES), np.uint64)
    zeros = np.empty(TILE, np.int64)
    for t in range(len(tiles)):
        count = min(TILE, len(words) - t * TILE)
        zeros[:] = n_bits
        for w in range(n_words + 1):
            square[:] = 0
            for i in range(count):
                if w < n_words:
                    square[i & 63, i >> 6] = words[t * TILE + i, w]
                    zeros[i] -= popcount(words[t * TILE + i, w])
                else:
                    square[i & 63, i >> 6] = zeros[i] << 1  # bit 0 becomes the plane of zeros
            _transpose(square)
            first, end = (64 * w, n_bits) if w < n_words else (n_bits, tiles.shape[1])
            for j in range(min(64, end - first)):
                store(tiles, (t * tiles.shape[1] + first + j) * LANES, load(square, j * LANES))


@inlined
def _transpose(square: np.ndarray) -> None:
    """Transpose the 64 x 64 bit matrix in each lane, by swapping ever smaller blocks."""
    size, mask = 32, np.uint64(0xFFFFFFFF)
    while size:
        shift = splat(np.uint64(size))
        for row in range(64):
            if not row & size:
                upper, lower = load(square, row * LANES), load(square, (row + size) * LANES)
                swapped = ((upper >> shift) ^ lower) & splat(mask)
                store(square, row * LANES, upper ^ (swapped << shift))
                store(square, (row + size) * LANES, lower ^ swapped)
        size >>= 1
        mask ^= mask << np.uint64(size)


@allocating_kernel
def choose_planes(queries: np.ndarray, n_bits: int) -> tuple[np.ndarray, np.ndarray]:
    """Return each query's planes, as offsets into a tile padded with the plane of zeros.

    The second array holds (number of planes, origin, sign): distance = origin + sign * score.
    """
    offsets = np.empty((len(queries), n_bits // 2 + 16), np.uint16)
    terms = np.empty((len(queries), 3), np.int64)
    for q in range(len(queries)):
        ones = 0
        for w in range(queries.shape[1]):
            ones += popcount(queries[q, w])
        wanted = 1 if 2 * ones <= n_bits else 0
        count = 0
        for j in range(n_bits):
            offsets[q, count] = j * LANES
            count += np.int64(queries[q, j >> 6]) >> (j & 63) & 1 == wanted
        for j in range(count, offsets.shape[1]):
            offsets[q, j] = n_bits * LANES
        terms[q, 0] = count
        terms[q, 2] = -1 if wanted else 1
        terms[q, 1] = ones - terms[q, 2] * n_bits
    return offsets, terms


# The functions below emit straight-line code, so that a score's digits stay in registers.


@intrinsic
def score_tile(_: Any, tile: Any, offsets: Any, count: Any, n_bits: Any, digits: Any) -> Any:
    """Return the scores of a tile's codes as one vector for each digit, lowest first."""
    vector = Vector(types.uint64)
    top_level = 3 if len(digits) == 5 else 4

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        def integer(value: int) -> Any:
            return context.get_constant(types.intp, value)

        def plane(offset: Any) -> Any:
            return emit_load(context, builder, tile, args[0], offset)

        first_digit = builder.mul(builder.add(args[3], integer(1)), integer(LANES))
        score = [
            cgutils.alloca_once_value(builder, plane(builder.add(first_digit, integer(i * LANES))))
            for i in range(len(digits))
        ]
        chosen = context.make_array(offsets)(context, builder, args[1]).data

        def carries(level: int, start: Any) -> tuple[Any, Any]:
            """Add 2**(level + 1) planes to digits 1 to `level`, leaving two carries a and b.

            They come as (a, a ^ b), a form in which two adders take 8 operations and not 10.
            """
            middle = builder.add(start, integer(2**level))
            if level == 0:
                a, b = (builder.load(builder.gep(chosen, [i])) for i in (start, middle))
                a, b = plane(builder.zext(a, start.type)), plane(builder.zext(b, start.type))
                return a, builder.xor(a, b)
            a, differ = carries(level - 1, start)
            digit = builder.load(score[level])
            halfway = builder.xor(digit, differ)
            first = builder.or_(differ, builder.xor(a, digit))
            a, differ = carries(level - 1, middle)
            builder.store(builder.xor(halfway, differ), score[level])
            second = builder.and_(builder.not_(differ), builder.xor(a, halfway))
            return builder.xor(halfway, first), builder.xor(first, second)

        step = integer(2**top_level)
        with cgutils.for_range_slice(builder, integer(0), args[2], step) as (start, _):
            a, differ = carries(top_level - 1, start)
            digit = builder.load(score[top_level])
            builder.store(builder.xor(digit, differ), score[top_level])
            carry = builder.xor(a, builder.and_(differ, builder.xor(a, digit)))
            for slot in score[top_level + 1 :]:
                digit = builder.load(slot)
                builder.store(builder.xor(digit, carry), slot)
                carry = builder.and_(digit, carry)
        return context.make_tuple(builder, signature.return_type, list(map(builder.load, score)))

    return types.UniTuple(vector, len(digits))(tile, offsets, types.intp, types.intp, digits), emit


@intrinsic
def loaded(_: Any, array: Any, digits: Any) -> Any:
    """Return scores that were stored at the start of an array, as `score_tile` gave them."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        offsets = (context.get_constant(types.intp, i * LANES) for i in range(len(digits)))
        score = [emit_load(context, builder, array, args[0], offset) for offset in offsets]
        return context.make_tuple(builder, signature.return_type, score)

    return types.UniTuple(Vector(types.uint64), len(digits))(array, digits), emit


@inlined
def closer_than(score: Any, origin: int, sign: int, limit: int) -> Any:
    """Return the mask of the codes whose distance is below `limit`."""
    bound = limit - origin if sign > 0 else origin - limit + 1
    bound = min(max(bound, 0), (1 << len(score)) - 1)
    reaches = splat(np.uint64(-1))
    for i in range(len(score)):
        reaches = score[i] & reaches if bound >> i & 1 else score[i] | reaches
    return reaches ^ splat(np.uint64(-(sign > 0)))
