"""Other tools' ways of writing binary codes."""

from typing import Any

import numpy as np

from .._runtime.checks import check_choice
from .packing import check_codes, pack, unpack

FORMATS = ("packed", "faiss", "ubinary", "binary", "hex", "pgvector")
_REVERSED = np.packbits(np.unpackbits(np.arange(256, dtype=np.uint8)), bitorder="little")


def import_codes(codes: Any, format: str) -> np.ndarray:
    """Convert codes made elsewhere to hashlab's packed bytes.

    Parameters
    ----------
    codes : array of shape (n, n_bytes), or n strings
    format : str
        "packed" or "ubinary" (uint8, first bit highest: NumPy, usearch, sentence-transformers);
        "faiss" (uint8, first bit lowest); "binary" (sentence-transformers' int8); "hex";
        "pgvector" (strings of 0 and 1).

    Returns
    -------
    codes : uint8 array of shape (n, n_bytes)

    Examples
    --------
    >>> import_codes(["d080"], "hex")
    array([[208, 128]], dtype=uint8)
    """
    check_choice("format", format, FORMATS)
    if format in ("hex", "pgvector"):
        return _parse([codes] if isinstance(codes, str) else list(codes), format)
    codes = np.asarray(codes)
    if (format == "binary") != (codes.dtype == np.int8):
        raise ValueError(
            f'Codes of dtype int8 go with format="binary"; got {codes.dtype} and {format!r}.'
        )
    if format == "binary":  # the unsigned byte less 128, which a cast would get wrong
        codes = codes.view(np.uint8) ^ np.uint8(128)
    codes = check_codes(codes, "codes")
    return _REVERSED[codes] if format == "faiss" else codes


def _parse(texts: list[Any], format: str) -> np.ndarray:
    digits = "01" if format == "pgvector" else "0123456789abcdef"
    if not texts:
        raise ValueError(f"An empty list of {format} codes does not tell their length.")
    cleaned = [str(text).strip().lower().removeprefix("0x") for text in texts]
    for row, text in enumerate(cleaned):
        if (
            not isinstance(texts[row], str)
            or text.strip(digits)
            or not 0 < len(text) == len(cleaned[0])
        ):
            raise ValueError(
                f"Row {row} is not a string of {len(cleaned[0])} {format} digits: {texts[row]!r}."
            )
    if format == "pgvector":
        return pack(np.frombuffer("".join(cleaned).encode(), np.uint8).reshape(len(texts), -1) - 48)
    joined = "".join(text + "0" * (len(text) % 2) for text in cleaned)
    return check_codes(
        np.frombuffer(bytes.fromhex(joined), np.uint8).reshape(len(texts), -1), "codes"
    )


def to_hex(codes: np.ndarray) -> list[str]:
    """Write each packed code in hexadecimal."""
    return codes.tobytes().hex(" ", codes.shape[1]).split()


def to_bit_strings(codes: np.ndarray, n_bits: int) -> list[str]:
    """Write each packed code as `n_bits` characters 0 and 1, as PostgreSQL's bit type does."""
    return (unpack(codes, n_bits) + 48).view(f"S{n_bits}").ravel().astype(str).tolist()
