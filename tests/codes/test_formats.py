import faiss
import numpy as np
import pytest

import hashlab as hl


@pytest.mark.parametrize(
    ("format", "codes"),
    [
        ("ubinary", np.uint8([[208, 128]])),
        ("binary", np.int8([[80, 0]])),
        ("faiss", np.uint8([[11, 1]])),
        ("hex", ["D080"]),
        ("hex", ["0xd08"]),
        ("pgvector", ["110100001000"]),
    ],
)
def test_known_answer_in_each_format(format, codes):
    index = hl.HammingIndex(codes, 12, format).add(codes)
    assert index.codes.tolist() == [[208, 128]] * 2
    assert index.search(codes)[0].tolist() == [[0, 0]]


def test_faiss_lsh_codes_unpack_to_the_signs(rng):
    X = rng.standard_normal((5, 20), "f4")
    codes = faiss.IndexLSH(20, 20, False, False).sa_encode(X)
    assert np.array_equal(hl.unpack(hl.import_codes(codes, "faiss"), 20), X > 0)


def test_mistakes_are_named():
    with pytest.raises(ValueError, match='format="binary"'):
        hl.HammingIndex(np.int8([[80, 0]]))
    with pytest.raises(ValueError, match=r"Row 1 .*'dxx0'"):
        hl.import_codes(["d080", "dxx0"], "hex")


@pytest.mark.parametrize("format", ["packed", "binary"])
@pytest.mark.parametrize("dtype", [np.int8, np.float32])
def test_signs_are_never_taken_for_bytes(rng, format, dtype):
    with pytest.raises(ValueError, match=r"> 0\)"):
        hl.HammingIndex(rng.choice([-1, 1], (5, 16)).astype(dtype), format=format)


@pytest.mark.parametrize("n_bits", [9, 10, 14, 25, 36, 49])
def test_hex_of_a_number_is_read_or_named(rng, n_bits):
    bits = rng.integers(2, size=(20, n_bits))
    numbers = [f"{int(''.join(map(str, row)), 2):0{-(-n_bits // 4)}x}" for row in bits]
    index = hl.HammingIndex(numbers, n_bits, "hex-number")
    assert np.array_equal(hl.unpack(index.codes, n_bits), bits)
    assert not index.search([hex(int(number, 16)) for number in numbers], 1)[0].any()
    if n_bits % 4:
        with pytest.raises(ValueError, match="hex-number"):
            hl.HammingIndex(numbers, n_bits, "hex")


def test_strings_tell_their_own_length():
    assert hl.HammingIndex(["d08"], format="hex").n_bits == 12
    assert hl.HammingIndex(["1101000010"], format="pgvector").n_bits == 10
