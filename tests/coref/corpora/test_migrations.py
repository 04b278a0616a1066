from dataclasses import replace

import pytest

from coref.corpora import Corpus
from coref.corpora.migrations import stored_split
from coref.document import Document
from coref.errors import CorpusError


def corpus(kind):
    """Twelve documents, of which the last repeats the first."""
    parted = kind in ("parts", "divided", "one work")
    ids = [
        f"{0 if kind == 'one work' else i // 2}_part{i}" if parted else str(i) for i in range(12)
    ]
    documents = tuple(
        Document(id, [[f"w{i % 11}"] * 10], (), [[(0, 0), (1, 1)]]) for i, id in enumerate(ids)
    )
    parts = ("train",) * 9 + ("test",) * 3 if kind == "named" else ()
    return Corpus("c", documents, True, True, parts, kind == "folds", kind == "divided")


# The fingerprints of `corpus(kind).split(3, on, 45)` in 54d45d9, for test and for dev.
RELEASED = {
    "seeded": ("b8a80f793d20cbf5f90da944d06d18d6", "2ef92f36c7dfff34e89242d3121bf353"),
    "folds": ("d299f5e311992368c34148a884e1a424", "cf23a94a158e090085fbaa328ac0a191"),
    "named": ("39cd151d3d678016344245cab4f531ff", "f34979e421d40544f0a1b4d612630b6e"),
    "parts": ("b8a80f793d20cbf5f90da944d06d18d6", "2ef92f36c7dfff34e89242d3121bf353"),
    "divided": ("4aed4ac0433b365b2b165ebb6b8c6280", "17c7496f7a1cce1fbf823b034dff9959"),
    "one work": ("b8a80f793d20cbf5f90da944d06d18d6", "2ef92f36c7dfff34e89242d3121bf353"),
}


@pytest.mark.parametrize("kind", RELEASED)
def test_the_released_splits_are_found(kind):
    for on, fingerprint in zip(("test", "dev"), RELEASED[kind], strict=True):
        found = stored_split(corpus(kind), 3, on, 45, fingerprint=fingerprint)
        assert found.fingerprint == fingerprint


def test_a_released_search_s_split_is_found():
    fingerprint = "e6abb35d0ffda8d081b7bc3e96abbdc7"
    found = stored_split(corpus("seeded"), 3, "dev", fingerprint=fingerprint)
    assert found.fingerprint == fingerprint


@pytest.mark.parametrize("on", ["test", "dev"])
def test_today_s_split_is_found_with_its_caps_and_its_rule_on_singletons(on):
    whole = corpus("seeded")
    split = replace(whole, singletons=False).split(1, on, None, 3).scored_on(2, 1)
    stored = {"fingerprint": split.fingerprint, "evaluation_documents": 2}
    assert stored_split(whole, 1, on, None, 3, **stored) == split
    with pytest.raises(CorpusError, match="has changed"):
        stored_split(replace(whole, documents=whole.documents[1:]), 1, on, None, 3, **stored)
