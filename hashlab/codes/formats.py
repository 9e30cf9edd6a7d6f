"""Other tools' ways of writing binary codes."""

from typing import Any

import numpy as np

from .._runtime.checks import check_choice, check_integer
from .packing import check_codes, check_length, pack, unpack

FORMATS = ("packed", "faiss", "ubinary", "binary", "hex", "hex-number", "pgvector")
_BITS_A_DIGIT = {"hex": 4, "hex-number": 4, "pgvector": 1}
_REVERSED = np.packbits(np.unpackbits(np.arange(256, dtype=np.uint8)), bitorder="little")


def import_codes(codes: Any, format: str, n_bits: int | None = None) -> np.ndarray:
    """Convert codes made elsewhere to hashlab's packed bytes.

    Parameters
    ----------
    codes : array of shape (n, n_bytes), or n strings
        The codes, in the form that ``format`` names.
    format : str
        "packed" and "ubinary" are uint8 with the first bit highest, as NumPy, usearch and
        sentence-transformers write them. "faiss" is uint8 with the first bit lowest. "binary" is
        sentence-transformers' int8.

        "hex" is hexadecimal text with any padding bits at the end, and "hex-number" has them in
        front, as imagehash writes it. "pgvector" is text of 0 and 1.
    n_bits : int, optional
        The code length. Give it if the strings hold padding bits.

    Returns
    -------
    codes : uint8 array of shape (n, n_bytes)
        The same codes as `pack` would give them.

    Examples
    --------
    >>> import_codes(["d080"], "hex")
    array([[208, 128]], dtype=uint8)
    """
    return with_length(codes, format, n_bits)[0]


def with_length(codes: Any, format: str, n_bits: int | None) -> tuple[np.ndarray, int]:
    """Return what `import_codes` does, and the code length."""
    check_choice("format", format, FORMATS)
    if format in _BITS_A_DIGIT:
        return _parse([codes] if isinstance(codes, str) else list(codes), format, n_bits)
    codes = np.asarray(codes)
    if codes.dtype == np.int8:
        # Among a few real bytes, all may be 0 or 1 by chance.
        telling = format != "binary" or codes.size >= 8
        if telling and np.isin(codes[:1000], (-1, 0, 1)).all():
            raise ValueError("These are signs, not packed bytes; pass hashlab.pack(codes > 0).")
    if codes.dtype in (np.int8, np.uint8) and (format == "binary") != (codes.dtype == np.int8):
        raise ValueError(
            f'Codes of dtype int8 go with format="binary"; got {codes.dtype} and {format!r}.'
        )
    if codes.dtype == np.int8:  # the unsigned byte less 128, which a cast would get wrong
        codes = codes.view(np.uint8) ^ np.uint8(128)
    codes = check_codes(codes, "codes")
    return _REVERSED[codes] if format == "faiss" else codes, check_length(codes, n_bits)


def _parse(texts: list[Any], format: str, n_bits: int | None) -> tuple[np.ndarray, int]:
    digits = "01" if format == "pgvector" else "0123456789abcdef"
    if not texts:
        raise ValueError(f"An empty list of {format} codes does not tell their length.")
    cleaned = [str(text).strip().lower().removeprefix("0x") for text in texts]
    if format == "hex-number":  # Python's hex() leaves out zeros in front
        width = -(-check_integer("n_bits", n_bits) // 4) if n_bits else max(map(len, cleaned))
        cleaned = [text and text.zfill(width) for text in cleaned]
    for row, text in enumerate(cleaned):
        is_digits = isinstance(texts[row], str) and not text.strip(digits)
        if not is_digits or not 0 < len(text) == len(cleaned[0]):
            raise ValueError(
                f"Row {row} is not a string of {len(cleaned[0])} {format} digits: {texts[row]!r}."
            )
    written = len(cleaned[0]) * _BITS_A_DIGIT[format]
    if format == "pgvector":
        bits = np.frombuffer("".join(cleaned).encode(), np.uint8).reshape(len(texts), -1) - 48
    else:
        octets = bytes.fromhex("".join(text + "0" * (len(text) % 2) for text in cleaned))
        bits = unpack(np.frombuffer(octets, np.uint8).reshape(len(texts), -1), written)
    n_bits = check_length(pack(bits), written if n_bits is None else n_bits)
    spare = max(written - n_bits, 0)
    if format == "hex-number":
        bits = np.roll(bits, -spare, axis=1)
    if len(too_long := np.flatnonzero(bits[:, n_bits:].any(axis=1))):
        raise ValueError(
            f"Row {too_long[0]}, {texts[too_long[0]]!r}, has more than {n_bits} bits. Spare bits "
            'are zeros at the end with format="hex", and in front with format="hex-number".'
        )
    return pack(bits), n_bits


def to_hex(codes: np.ndarray) -> list[str]:
    """Write each packed code in hexadecimal."""
    return codes.tobytes().hex(" ", codes.shape[1]).split()


def to_bit_strings(codes: np.ndarray, n_bits: int) -> list[str]:
    """Write each packed code as `n_bits` characters 0 and 1, as PostgreSQL's bit type does."""
    return (unpack(codes, n_bits) + 48).view(f"S{n_bits}").ravel().astype(str).tolist()
