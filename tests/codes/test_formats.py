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
