import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import hashlab as hl


def test_known_answer():
    assert hl.pack([[int(bit) for bit in "110100001000"]]).tolist() == [[208, 128]]


@given(st.integers(1, 1024), st.integers(0, 5))
def test_round_trip_with_zero_padding(n_bits, n_rows):
    bits = np.random.default_rng(n_bits).integers(2, size=(n_rows, n_bits))
    codes = hl.pack(bits)
    assert codes.shape == (n_rows, (n_bits + 7) // 8)
    assert np.array_equal(hl.unpack(codes, n_bits), bits)
    assert not hl.unpack(codes)[:, n_bits:].any()


@pytest.mark.parametrize("value", [-1, 2, 0.5, np.nan])
def test_other_values_are_quoted(value):
    with pytest.raises(ValueError, match=f"got {value}.* row 0, column 1"):
        hl.pack([[0, value]])


def test_length_must_fit_the_bytes():
    with pytest.raises(ValueError, match="n_bits=17 packs into 3 bytes"):
        hl.unpack(np.zeros((1, 2), np.uint8), 17)
