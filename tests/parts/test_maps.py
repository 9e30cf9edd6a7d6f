import numpy as np
from sklearn.manifold import trustworthiness

import hashlab as hl
from hashlab._runtime.store import Store


def test_a_map_keeps_neighbours_and_places_its_own_items_where_they_are(digits):
    X = digits.database.features[:400]
    drawn = hl.project_2d(X)
    assert trustworthiness(X, drawn.points) > 0.97
    assert np.abs(drawn.place(X) - drawn.points).max() < 0.01 * drawn.points.std()


def test_a_map_is_the_same_whatever_state_the_cache_is_in(blobs, tmp_path, monkeypatch):
    X = blobs[0]
    expected = hl.project_2d(X).points

    def cached():
        return hl.project_2d(X, cache=True).points

    monkeypatch.setenv("HASHLAB_CACHE", str(tmp_path))
    assert np.array_equal(cached(), expected)
    (file,) = tmp_path.glob("*/*")
    Store().put(file, -expected)
    assert np.array_equal(cached(), -expected)  # so the file is read
    for damaged in (b"", b"no array", file.read_bytes()[:200]):
        file.write_bytes(damaged)
        assert np.array_equal(cached(), expected)
    monkeypatch.setenv("HASHLAB_CACHE", str(file))  # a file, and so no folder
    assert np.array_equal(cached(), expected)
