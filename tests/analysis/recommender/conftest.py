import pytest

from analysis.recommender.adviser import Adviser
from coref.corpora import load_corpus
from coref.formats import as_raw


@pytest.fixture(scope="session")
def adviser():
    return Adviser()


@pytest.fixture(scope="session")
def dialogues():
    return [as_raw(document.text).source for document in load_corpus("sample-dialogue").documents]
