import pytest

import coref


@pytest.fixture(scope="session")
def general():
    return coref.load()


@pytest.fixture(scope="session")
def small(small_model):
    return coref.load(small_model)
