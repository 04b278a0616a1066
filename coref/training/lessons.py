"""Lines a document's labels up with a model's spans. Every way of training starts here.

Labelled spans and their antecedents are forced in, whatever pruning made of them.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

from coref.document import Span, reading_key
from coref.models.linker import NEW, Options, entity_numbers
from coref.models.model import Model, Shortlist
from coref.models.spans import Boundaries, Spans, reading_order
from coref.training.knowledge import EVERYTHING, Knowledge

DISTRACTOR_THRESHOLD = -1.0
"""In a fully labelled document, wrong spans that score above this train as new entities."""


@dataclass(frozen=True)
class Lesson:
    knowledge: Knowledge
    shortlists: Sequence[Shortlist]
    forced: Spans
    """The spans of `forced_spans`."""


def forced_spans(knowledge: Knowledge, width: int) -> list[Span]:
    spans = {knowledge.clip(span, width) for span in knowledge.mentions() | knowledge.non_mentions}
    return sorted(spans, key=reading_key)


def within_block(boundaries: Boundaries, spans: Sequence[Span]) -> tuple[Tensor, Tensor]:
    """The first and last words, in the block, of those spans that start in it."""
    offsets = boundaries.words.offset
    bounds = offsets.new_tensor(spans).view(-1, 2) - offsets[:1]
    first, last = bounds[(bounds[:, 0] >= 0) & (bounds[:, 0] < len(offsets))].T
    return first, last.clamp(max=len(offsets) - 1)


def mention_labels(bounds: Tensor, knowledge: Knowledge) -> tuple[Tensor, Tensor]:
    """For any spans [..., 2]: which are labelled, and which of them are mentions."""

    def orders(spans: Sequence[Span]) -> Tensor:
        return reading_order(bounds.new_tensor(spans).view(-1, 2))

    order = reading_order(bounds)
    is_mention = torch.isin(order, orders(list(knowledge.mentions())))
    known = is_mention | torch.isin(order, orders(list(knowledge.non_mentions)))
    if knowledge.complete_until:
        known |= order <= orders([knowledge.complete_until])
    return known, is_mention


def mention_examples(lesson: Lesson) -> tuple[Tensor, Tensor]:
    """The evidence [examples, size] of every labelled span, and 1.0 where it is a mention."""
    evidence, targets = [], []
    for spans in (lesson.forced, *(shortlist.spans for shortlist in lesson.shortlists)):
        known, is_mention = mention_labels(spans.bounds, lesson.knowledge)
        if spans is not lesson.forced:
            known &= ~torch.isin(spans.order, lesson.forced.order)
        evidence.append(spans.evidence.index_select(0, known.nonzero()[:, 0]))
        targets.append(is_mention[known])
    return torch.cat(evidence), torch.cat(targets).float()


def link_examples(model: Model, lessons: Sequence[Lesson]) -> Iterator[tuple[Options, Tensor]]:
    """The options of each labelled mention, and which are right: [spans, 1 + options].

    Unlabelled mentions are linked as the model sees fit, so the right option is the entity that
    the model has put the antecedent in (equation 5). A mention is left out if eviction or coarse
    pruning has left it no right option.
    """
    links = [lesson.knowledge.links(model.settings.max_span_width) for lesson in lessons]
    taught = [(lesson, link) for lesson, link in zip(lessons, links, strict=True) if link]
    histories = [_history(model, lesson, link) for lesson, link in taught]
    guesses = [[NEW] * len(history) for history in histories]
    if any(lesson.knowledge.complete_until != EVERYTHING for lesson, _ in taught):
        with torch.no_grad():
            guesses, _ = model.linker.link(histories, model.linker.start(len(histories)))

    for (lesson, link), history, antecedents in zip(taught, histories, guesses, strict=True):
        position = {(start, end): i for i, (start, end) in enumerate(history.bounds.tolist())}
        asked = []
        for span, index in position.items():
            antecedent = link.get(span)
            if span in link or lesson.knowledge.complete_until == EVERYTHING:
                earlier = position.get(antecedent, NEW) if antecedent else NEW
                antecedents[index] = earlier if earlier < index else NEW
                asked.append(index)
        entity = history.place.new_tensor(entity_numbers(antecedents))
        queries = history.place.new_tensor(asked)
        done = 0
        for options in model.linker.options(history.take(queries), history, antecedents):
            own = queries[done : done + len(options), None]
            done += len(options)
            same = (entity[options.mention] == entity[own]) & (options.mention != NEW)
            right = torch.cat([entity[own] == own, same], 1)
            reachable = right.any(1)
            yield (options, right) if reachable.all() else (options[reachable], right[reachable])


def link_loss(scores: Tensor, right: Tensor) -> Tensor:
    """The negative log of equation 2, which for ICoref's single right option is equation 5."""
    return (scores.logsumexp(1) - scores.masked_fill(~right, -torch.inf).logsumexp(1)).sum()


def _history(model: Model, lesson: Lesson, links: dict[Span, Span | None]) -> Spans:
    """The mentions up to the last labelled one: the model's, as the labels correct them."""
    complete = lesson.knowledge.complete_until == EVERYTHING
    threshold = DISTRACTOR_THRESHOLD if complete else 0.0
    found = Spans.concatenate([model.mentions(block, threshold) for block in lesson.shortlists])
    linked = reading_order(found.place.new_tensor([*links, *filter(None, links.values())]))
    keep = ~torch.isin(found.order, linked) & (found.order < linked.max())
    if not complete:
        known, is_mention = mention_labels(found.bounds, lesson.knowledge)
        keep &= is_mention | ~known
    forced = lesson.forced.for_linking().take(
        torch.isin(lesson.forced.order, linked).nonzero()[:, 0]
    )
    spans = Spans.concatenate([found.take(keep.nonzero()[:, 0]), forced])
    return spans.take(spans.order.argsort())
