import os

import numpy as np
import pytest
from hypothesis import HealthCheck, settings

import hashlab as hl

settings.register_profile(
    "seeded", derandomize=True, deadline=None, max_examples=40, database=None,
    suppress_health_check=[HealthCheck.too_slow],
)  # fmt: skip
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def private_folders(tmp_path_factory):
    """No test reads or writes the user's data or cache."""
    for name in ("HASHLAB_DATA", "HASHLAB_CACHE"):
        os.environ[name] = str(tmp_path_factory.mktemp(name))


@pytest.fixture(scope="session")
def digits():
    return hl.split(hl.datasets.load("digits"))


@pytest.fixture(scope="session")
def mnist():
    return hl.split(hl.datasets.load("mnist-5k"))


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def blobs(rng):
    """Six groups of 40 rows with 24 features, and their labels."""
    labels = np.arange(240) % 6
    return 3 * rng.standard_normal((6, 24))[labels] + rng.standard_normal((240, 24)), labels
