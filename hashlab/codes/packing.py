"""Conversions between bits, packed bytes and the 64-bit words that kernels read."""

import numpy as np
from numpy.typing import ArrayLike

from .._runtime.checks import check_integer

MAX_BITS = 4096


def pack(bits: ArrayLike) -> np.ndarray:
    """Pack bits into bytes, in `numpy.packbits` order, padding each row with zeros.

    Parameters
    ----------
    bits : array of shape (n, n_bits)
        Booleans, or the numbers 0 and 1.

    Returns
    -------
    codes : uint8 array of shape (n, ceil(n_bits / 8))
        Eight bits to a byte, with the first bit highest.

    Examples
    --------
    >>> pack([[1, 1, 0, 1, 0, 0, 0, 0, 1, 0, 0, 0]])
    array([[208, 128]], dtype=uint8)
    """
    bits = np.asarray(bits)
    if bits.ndim != 2 or not 1 <= bits.shape[1] <= MAX_BITS:
        raise ValueError(
            f"bits must have shape (n, n_bits) with 1 to {MAX_BITS} bits, got shape {bits.shape}."
        )
    ones = bits.astype(bool, copy=False)
    if bits.dtype != bool and (wrong := bits != ones).any():
        row, column = np.unravel_index(wrong.argmax(), bits.shape)
        raise ValueError(
            f"bits must be 0 or 1, got {bits[row, column]} in row {row}, column {column}. "
            "For signs or real values, pass `values > 0`."
        )
    return np.packbits(ones, axis=1)


def unpack(codes: ArrayLike, n_bits: int | None = None) -> np.ndarray:
    """Unpack bytes into bits: the inverse of `pack`.

    Parameters
    ----------
    codes : uint8 array of shape (n, n_bytes)
        Packed codes.
    n_bits : int, optional
        The code length. Without it the padding is returned too.

    Returns
    -------
    bits : uint8 array of shape (n, n_bits)
        Each is 0 or 1.
    """
    codes = check_codes(codes, "codes")
    return np.unpackbits(codes, axis=1, count=check_length(codes, n_bits))


def check_length(codes: np.ndarray, n_bits: int | None) -> int:
    """Return the code length: `n_bits` if the codes can have it, by default all of their bits."""
    if n_bits is None:
        return 8 * codes.shape[1]
    n_bytes = -(-check_integer("n_bits", n_bits) // 8)
    if n_bytes != codes.shape[1]:
        raise ValueError(
            f"n_bits={n_bits} packs into {n_bytes} bytes, but the codes have {codes.shape[1]}."
        )
    return int(n_bits)


def check_codes(codes: ArrayLike, name: str, n_bytes: int | None = None) -> np.ndarray:
    """Return `codes` as rows of bytes, `n_bytes` wide if that is given."""
    codes = np.asarray(codes)
    if codes.ndim != 2 or not 1 <= codes.shape[1] <= MAX_BITS // 8:
        hint = " For one code, pass `codes[i : i + 1]`." if codes.ndim == 1 else ""
        raise ValueError(
            f"{name} must be packed, of shape (n, n_bytes) with 1 to {MAX_BITS // 8} bytes, "
            f"got shape {codes.shape}.{hint}"
        )
    if codes.dtype != np.uint8:
        raise ValueError(
            f"{name} must be packed bytes of dtype uint8, got {codes.dtype}. "
            "Use hashlab.pack(values > 0) on bits or signs, or hashlab.encode on features."
        )
    if n_bytes is not None and codes.shape[1] != n_bytes:
        raise ValueError(
            f"{name} have {codes.shape[1]} bytes a row, but the database's codes have {n_bytes}."
        )
    return codes


def as_words(codes: np.ndarray) -> np.ndarray:
    """Return packed codes as read-only uint64 rows, copying only if they need padding."""
    n_rows, n_bytes = codes.shape
    if n_bytes % 8 or not codes.flags.c_contiguous or codes.ctypes.data % 8:
        padded = np.zeros((n_rows, -(-n_bytes // 8) * 8), np.uint8)
        padded[:, :n_bytes] = codes
        codes = padded
    words = codes.view(np.uint64)
    words.flags.writeable = False
    return words


def count_distinct(codes: np.ndarray) -> int:
    """Count the different codes among the rows."""
    words = as_words(codes)
    rows = words[:, 0] if words.shape[1] == 1 else words.view(f"V{words.shape[1] * 8}")[:, 0]
    rows = np.sort(rows)
    return int(np.count_nonzero(rows[1:] != rows[:-1])) + min(1, len(rows))


def differing_bits(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """Return the Hamming distance between each row of packed codes and the same row of others."""
    return np.bitwise_count(as_words(a ^ b)).sum(axis=1, dtype=np.int32)
