import gc
import types
from pathlib import Path

import pytest
import torch

from coref.document import Text
from coref.errors import CorpusError, SettingsError
from coref.models.model import Shortlist, gather_clusters
from coref.models.words import read_words
from coref.online import OnlineResolver
from coref.online.reading import LiveReader


def turns_of(text):
    return list(zip(text.sentences, text.speakers, strict=True))


def feed(model, turns, rollback=0):
    resolver = OnlineResolver(model, rollback)
    return [resolver.feed(*turn) for turn in turns]


def contents(updates):
    return [(u.mentions, u.revisions, u.rolled_back, u.clusters) for u in updates]


@torch.no_grad()
def fresh_run(model, turns, sizes):
    """The clusters from reading the text once, in blocks of these sizes, with nothing undone."""
    reader, features, start = LiveReader(model.features.encoder), [], 0
    for size in sizes:
        block, reader = reader.read(Text("", *zip(*turns[start : start + size], strict=True)))
        features.append(block)
        start += size
    words = read_words(Text("", *zip(*turns[:start], strict=True)), torch.cat(features))
    blocks = [words[cut] for cut in torch.arange(len(words)).split(list(map(len, features)))]
    return model.resolve([[Shortlist(model.spans(block), len(block)) for block in blocks]])[0]


@pytest.mark.parametrize("rollback", [0, 3])
def test_later_sentences_never_change_an_earlier_output(model, dialogues, rollback):
    one, other = map(turns_of, dialogues)
    early = contents(feed(model, one[:5], rollback))  # Read before anything follows.
    runs = [contents(feed(model, one[:5] + rest[5:9], rollback)) for rest in (one, other)]
    assert runs[0][:5] == runs[1][:5] == early
    assert runs[0][5:] != runs[1][5:]


def test_a_rollback_of_one_is_none(model, dialogues):
    turns = turns_of(dialogues[0])
    updates = feed(model, turns, 1)
    assert contents(updates) == contents(feed(model, turns, 0))
    assert not any(update.rolled_back or update.revisions for update in updates)
    assert max(map(len, updates[-1].clusters)) > 1


@pytest.mark.parametrize("rollback", [1, 2, 4])
def test_each_output_is_that_of_a_fresh_run_of_its_blocks(model, dialogues, rollback):
    turns = turns_of(dialogues[0])[:10]
    for count, update in enumerate(feed(model, turns, rollback), 1):
        blocks, singles = divmod(count, rollback)
        assert update.clusters == fresh_run(model, turns, [rollback] * blocks + [1] * singles)
        assert update.rolled_back == (rollback > 1 and not singles)


def test_revisions_and_new_mentions_rebuild_the_clusters(model, dialogues):
    text, known, revised = dialogues[0], {}, 0
    for number, update in enumerate(feed(model, turns_of(text), 4)):
        for span, before, after in update.revisions:
            assert text.sentence_starts[number - 3] <= span[0] < text.sentence_starts[number]
            assert known.pop(span, None) == before != after
            known |= {span: after} if after else {}
            revised += 1
        known |= {mention.span: mention for mention in update.mentions}
        spans = sorted(known, key=lambda span: (span[0], -span[1]))
        links = [spans.index(known[s].antecedent) if known[s].antecedent else -1 for s in spans]
        assert gather_clusters(spans, links) == update.clusters
    assert revised


@pytest.mark.parametrize("rollback", [0, 2])
def test_empty_short_and_overlong_sentences(model, dialogues, rollback):
    long = [word for text in dialogues for word in text.words][:200]
    updates = feed(model, [([],), ([],), (["She"],), ([], "Ann"), (long,), ([""],)], rollback)
    assert updates[1].clusters == ()
    assert updates[3].mentions == ()
    ends = [end for cluster in updates[-1].clusters for _, end in cluster]
    assert 2 * model.settings.encoder.window < max(ends) <= 201


def test_a_refused_sentence_or_a_reset_leaves_no_trace(model, dialogues):
    turns = turns_of(dialogues[0])[:4]
    resolver = OnlineResolver(model, 3)
    resolver.feed(["Somebody", "else"], "Zed")
    resolver.reset()
    updates = []
    for words, speaker in turns:
        for mistake in [("a whole sentence",), (None,), ([1],), (["word"], 7)]:
            with pytest.raises(CorpusError):
                resolver.feed(*mistake)
        updates.append(resolver.feed(iter(words), speaker))
    assert contents(updates) == contents(feed(model, turns, 3))


def test_the_manual_s_example_links_a_pronoun_across_sentences():
    page = (Path(__file__).parents[3] / "docs" / "online.md").read_text()
    names = {}
    exec(page.split("```python")[1].split("```")[0], names)
    assert names["update"].rolled_back
    assert any({(0, 0), (5, 5)} <= set(cluster) for cluster in names["update"].clusters)


def test_bad_settings(small_model, model):
    for rollback in (-1, 2.5, "2"):
        with pytest.raises(SettingsError, match="number of sentences"):
            OnlineResolver(model, rollback)
    with pytest.raises(SettingsError, match="full or masked"):
        OnlineResolver.load(small_model, mask="causal")


def held(resolver, model):
    """The tensor elements and container items that it holds, but for the model and its output."""
    seen = {
        id(each)
        for each in (
            model,
            model.features.encoder,
            resolver._settled,
            resolver.links,
            resolver.entities,
        )
    }
    waiting, total = [vars(resolver)], 0
    while waiting:
        item = waiting.pop()
        if id(item) not in seen and not isinstance(item, type | types.FunctionType):
            seen.add(id(item))
            inner = [] if isinstance(item, torch.Tensor) else gc.get_referents(item)
            total += (
                item.untyped_storage().nbytes() if isinstance(item, torch.Tensor) else len(inner)
            )
            waiting += inner
    return total


def test_the_state_does_not_grow_with_the_document(model, dialogues):
    resolver, sizes = OnlineResolver(model, 2), []
    for turn in turns_of(dialogues[0])[:6] * 10:
        resolver.feed(*turn)
        sizes.append(held(resolver, model))
    assert 0 < max(sizes[40:]) < 1.001 * max(sizes[:40])
