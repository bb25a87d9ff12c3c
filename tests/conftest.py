import os

import numpy as np
import pytest
from hypothesis import settings

from benchmarks.data import VARIABLE, fetch
from benchmarks.parts import Unavailable

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


@pytest.fixture
def rng():
    return np.random.default_rng(7)


@pytest.fixture(scope="session")
def real_data():
    """Gives a public data set's folder by its name in datasets/."""
    if not os.environ.get(VARIABLE):
        pytest.skip(f"needs the real data; set {VARIABLE} to its folder")

    def folder(name):
        try:
            return fetch(name)
        except Unavailable as reason:
            pytest.skip(str(reason))

    return folder
