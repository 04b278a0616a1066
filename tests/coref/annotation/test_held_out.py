import pytest

from coref.annotation.measuring.held_out import reserve
from coref.annotation.progress import Progress
from coref.annotation.storage.events import Batch
from coref.annotation.storage.folder import ProjectSetup
from coref.document import Text
from coref.settings import TrialSettings


def reserved(lengths, seed=0, spans=10_000, events=()):
    """For documents of so many sentences, each of ten words."""
    pool = [Text(str(n), [["word"] * 10] * length) for n, length in enumerate(lengths)]
    setup = ProjectSetup(settings=TrialSettings(strategy="passages", seed=seed, spans=spans))
    return reserve(Progress(events, pool, setup), density=0.2)


def words(passages):
    return sum(len(task.words) for task in passages)


@pytest.mark.parametrize("seed", range(20))
def test_the_share_of_a_small_text_is_counted_in_words_and_kept_from_training(seed):
    """Half of these passages are single sentences."""
    documents, passages = reserved([11] * 8, seed)
    assert 0.2 <= words(passages) / 880 < 0.33
    assert {task.document for task in passages} <= set(documents) and len(documents) == 2


def test_a_small_budget_draws_its_passages_from_a_share_of_the_documents():
    documents, passages = reserved([100] * 50, spans=400)
    assert (len(documents), 0.2 * words(passages)) == (10, 1.25 * 0.2 * 400)
    assert len({task.document for task in passages} & set(documents)) > 1


def test_documents_that_were_asked_about_are_not_set_aside():
    asked = Batch(size=4, budget=9, queries=[(document, 0, 0) for document in (0, 1, 2, 4)])
    assert reserved([50] * 5, events=[asked])[0] == [3]


@pytest.mark.parametrize(("lengths", "kept"), [([200], []), ([200, 10], [1])])
def test_passages_come_from_training_documents_only_when_no_other_can_be_spared(lengths, kept):
    documents, passages = reserved(lengths)
    assert documents == kept == [task.document for task in passages[: len(kept)]]
    assert 0.2 <= words(passages) / (10 * sum(lengths)) < 0.25
