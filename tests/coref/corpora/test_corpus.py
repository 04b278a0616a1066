import pickle
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from coref.corpora import Corpus
from coref.document import Document
from coref.errors import CorpusError, SettingsError


def corpus(size=12, **fields):
    documents = [Document(str(i), [[f"w{i}"] * 10], (), [[(0, 0), (1, 1)]]) for i in range(size)]
    return Corpus("c", tuple(documents), singletons=True, private=True, **fields)


def numbers(split):
    return [[int(d.id) for d in part] for part in (split.pool, split.dev, split.evaluation)]


@given(st.integers(3, 30), st.integers(0, 1000))
def test_seeded_parts_are_disjoint_and_dev_never_meets_test(size, seed):
    pool, no_dev, test = numbers(corpus(size).split(seed))
    smaller_pool, dev, evaluation = numbers(corpus(size).split(seed, "dev"))
    assert (sorted(pool + test), no_dev, len(test)) == (list(range(size)), [], round(size / 3))
    assert (sorted(smaller_pool + dev), evaluation) == (pool, dev)


@given(st.integers(0, 1000))
def test_copies_of_a_text_stay_on_one_side(seed):
    split = replace(corpus(), documents=corpus(6).documents * 2).split(seed)
    assert (len(split.pool), len(split.evaluation)) == (8, 4)
    assert not set(split.pool) & set(split.evaluation)


@pytest.mark.parametrize("size", [3, 4, 7, 12])
@pytest.mark.parametrize("given", ["", "folds", "train dev", "train test", "dev test"])
def test_no_seed_s_dev_documents_are_any_seed_s_test_documents(size, given):
    *first, last = given.split() or [""]
    parts = (*first * size, last) if first else ()
    whole = corpus(len(parts) or size, parts=parts, folds=given == "folds")
    dev, test = (
        {document for seed in range(20) for document in whole.split(seed, on).evaluation}
        for on in ("dev", "test")
    )
    assert not dev & test


def test_the_reserved_quarter_is_the_same_for_every_seed():
    assert len({corpus().split(seed, "dev").evaluation for seed in range(9)}) == 1


def test_either_of_two_documents_may_be_the_test_set():
    assert {str(numbers(corpus(2).split(seed))) for seed in range(9)} == {
        "[[0], [], [1]]",
        "[[1], [], [0]]",
    }


def twins(kind):
    """Two documents for each of twelve works. The first word ends with the work's number."""
    for n in range(12):
        words = [f"w{n}", "ca", "n't", "-LRB-"]
        yield Document(f"d{n}", [words], clusters=[[(0, 0), (1, 1)]])
    for n in range(12):
        id, sentences = {
            "copy": (f"copy{n}", [[f"W{n}"], ["can't", "("]]),
            "part": (f"d{n}_part1", [[f"w{n}", "more"]]),
            "excerpt": (f"d{n}@4-5~2", [[f"w{n}", "more"]]),
        }[kind]
        yield Document(id, sentences, clusters=[[(0, 0), (1, 1)]])


@pytest.mark.parametrize("kind", ["copy", "part", "excerpt"])
@pytest.mark.parametrize("fields", [{}, {"folds": True}])
@pytest.mark.parametrize("on", ["test", "dev"])
def test_copies_and_parts_stay_together(kind, fields, on):
    whole = replace(corpus(**fields), documents=tuple(twins(kind)))
    for seed in range(5):
        split = whole.split(seed, on, pool_documents=9)
        pool, dev, scored = (
            {document.words[0][1:] for document in side}
            for side in (split.pool, split.dev, split.evaluation)
        )
        assert not pool & (dev | scored)
        assert len(split.evaluation) == 2 * len(scored)


@pytest.mark.parametrize("kind", ["copy", "part", "excerpt"])
def test_a_dev_set_held_out_of_a_given_pool_takes_whole_works(kind):
    documents = (*twins(kind), corpus(13).documents[-1])
    split = replace(corpus(parts=("train",) * 24 + ("test",)), documents=documents).split(0, "dev")
    assert (len(split.dev), len({document.words[0][1:] for document in split.dev})) == (6, 3)


def test_a_held_out_dev_set_has_no_copy_of_a_test_document():
    documents = corpus(8).documents
    whole = corpus(parts=("train",) * 8 + ("test",))
    whole = replace(whole, documents=(*documents, replace(documents[0], id="8")))
    for seed in range(9):
        pool, dev, _ = numbers(whole.split(seed, "dev"))
        assert sorted(pool + dev) == list(range(1, 8))


def test_copies_across_given_parts_are_dropped_and_counted(caplog):
    parts = ("test", "dev", *["train"] * 10, "dev", "train", *["train"] * 10)
    whole = replace(corpus(parts=parts), documents=tuple(twins("copy")))
    split = whole.split(0)
    assert [d.id for d in split.dev + split.evaluation] == ["d1", "d0"]
    assert {d.id for d in split.pool} == {f"{a}{n}" for a in ("d", "copy") for n in range(2, 12)}
    assert "pool of c, as they repeat text that is scored: 1" in caplog.text
    assert "dev set of c, as they repeat text that is scored: 1" in caplog.text


@pytest.mark.parametrize(
    ("shared", "own", "together"), [(10, 2, True), (10, 3, False), (9, 0, False), (40, 0, True)]
)
def test_a_text_that_another_quotes_nearly_whole_stays_with_it(shared, own, together):
    def sentences(letter, count):
        return [[f"{letter}{number:019}"] for number in range(count)]

    quoted = Document("quoted", sentences("s", shared) + sentences("q", own))
    reply = Document("reply", sentences("r", 50) + sentences("s", shared))
    whole = replace(corpus(), documents=(quoted, reply, *corpus(4).documents))
    sides = [set(side) for seed in range(20) for side in whole.divide(seed)]
    assert all((quoted in side) == (reply in side) for side in sides) == together
    for parts in (("train", "test"), ("test", "train")):
        given = replace(whole, documents=(quoted, reply), parts=parts)
        assert len(given.divide(0).pool) == (not together)


def test_excerpts_that_overlap_a_scored_one_are_dropped_from_a_given_pool():
    ids = ["a@0-9", "a@10-19", "a", "b@0-9", "c", "a@15-24", "b~2", "c~2"]
    documents = tuple(replace(d, id=id) for d, id in zip(corpus(8).documents, ids, strict=True))
    whole = replace(corpus(parts=("train",) * 5 + ("test",) * 3), documents=documents)
    assert [document.id for document in whole.split(0).pool] == ["a@0-9", "c"]


def test_one_work_is_not_split():
    documents = tuple(replace(d, id=f"a_part{d.id}") for d in corpus().documents)
    with pytest.raises(CorpusError, match=r"\(1, counting copies of a text or parts of a work"):
        replace(corpus(), documents=documents).split(0)


def test_the_seed_decides_a_seeded_split_but_not_a_given_one():
    given = corpus(3, parts=("train", "dev", "test"))
    assert len({corpus().split(seed).fingerprint for seed in (0, 0, 1, 2)}) == 3
    assert len({given.split(seed).fingerprint for seed in range(3)}) == 1


@pytest.mark.parametrize(
    ("parts", "expected"),
    [
        ("test train dev", [[1], [2], [0]]),
        ("train test train", [[0, 2], [], [1]]),
        ("dev train train", [[1, 2], [], [0]]),
        ("dev dev test", [[0, 1], [], [2]]),
    ],
)
def test_given_parts(parts, expected):
    assert numbers(corpus(3, parts=tuple(parts.split())).split(0)) == expected


def test_a_dev_set_that_serves_as_test_is_not_tuned_on():
    pool, dev, _ = numbers(corpus(5, parts=("dev", *["train"] * 4)).split(0, "dev"))
    assert (sorted(pool + dev), len(dev)) == ([1, 2, 3, 4], 1)


def test_folds_rotate_in_order():
    folded = corpus(10, folds=True)
    assert numbers(folded.split(0)) == [[0, 1, 2, 3, 4, 5], [6, 7], [8, 9]]
    assert numbers(folded.split(1)) == [[2, 3, 4, 5, 8, 9], [6, 7], [0, 1]]
    assert folded.split(5) == folded.split(1)


@pytest.mark.parametrize(
    ("caps", "size"),
    [
        ({"pool_words": 39}, 3),
        ({"pool_words": 1}, 1),
        ({"pool_documents": 2, "pool_words": 50}, 2),
        ({"pool_documents": 99}, 8),
    ],
)
def test_caps_sample_whole_documents_and_leave_the_test_set(caps, size):
    whole, capped = corpus().split(0), corpus().split(0, **caps)
    assert len(capped.pool) == size
    assert set(capped.pool) <= set(whole.pool)
    assert capped.evaluation == whole.evaluation


def test_fingerprints_follow_the_content_and_not_the_name():
    base = corpus(2)
    relabelled = replace(base.documents[0], clusters=[[(0, 0)]])
    changes = [
        {"singletons": False},
        {"parts": ("train", "test")},
        {"folds": True},
        {"documents": (relabelled, base.documents[1])},
    ]
    assert base.fingerprint not in {replace(base, **change).fingerprint for change in changes}
    assert pickle.loads(pickle.dumps(replace(base, name="other"))).fingerprint == base.fingerprint


def test_reprs_hold_no_words():
    assert "w1" not in f"{corpus()} {corpus().split(0)}"


def test_splits_that_cannot_work_are_refused():
    blind = (corpus().documents[0], Document("blind", [["word"]]))
    with pytest.raises(CorpusError, match="too few documents"):
        corpus(1).split(0)
    with pytest.raises(CorpusError, match="no clusters to score in its test set"):
        replace(corpus(), documents=blind, parts=("train", "test")).split(0)
    with pytest.raises(SettingsError, match="pool_words must be at least 1"):
        corpus().split(0, pool_words=0)
    with pytest.raises(SettingsError, match="test or dev"):
        corpus().split(0, "train")
