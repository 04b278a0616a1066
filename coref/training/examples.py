"""Lines a document's labels up with a model's spans. Every way of training starts here.

Labelled spans and their antecedents are forced in, whatever pruning made of them.
"""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

from coref.document import Span, reading_key
from coref.models.linker import NEW, Options, entity_numbers
from coref.models.model import Model, Shortlist
from coref.models.shortlists import ShortlistCache
from coref.models.spans import Boundaries, Spans, reading_order
from coref.training.partial_annotation import EVERYTHING, PartialAnnotation

DISTRACTOR_MARGIN = 1.0
"""In a fully labelled document, wrong spans this near the threshold train as new entities."""


@dataclass(frozen=True)
class Example:
    annotation: PartialAnnotation
    shortlists: Sequence[Shortlist]
    forced: Spans
    """The spans of `forced_spans`."""


@dataclass(frozen=True)
class History:
    """A document's mentions up to the last labelled link, and how they are linked."""

    mentions: Spans
    antecedents: Sequence[int]
    asked: Sequence[int]
    """The positions of those whose links are labelled."""
    unsearched: Sequence[tuple[int, int]] = ()
    """For each of those, two positions between which the annotator did not look. An entity last
    mentioned there may be the right one too, and so may a new one if the first is `NEW`."""


def cached_examples(
    cache: ShortlistCache, annotations: Sequence[PartialAnnotation]
) -> list[Example]:
    width = cache.model.settings.max_span_width
    return [
        Example(each, cache(each.text), cache.spans(each.text, forced_spans(each, width)))
        for each in annotations
    ]


def forced_spans(annotation: PartialAnnotation, width: int) -> list[Span]:
    spans = {
        annotation.clip(span, width) for span in annotation.mentions() | annotation.non_mentions
    }
    return sorted(spans, key=reading_key)


def within_block(boundaries: Boundaries, spans: Sequence[Span]) -> tuple[Tensor, Tensor]:
    """The first and last words, in the block, of those spans that start in it."""
    offsets = boundaries.words.offset
    bounds = offsets.new_tensor(spans).view(-1, 2) - offsets[:1]
    first, last = bounds[(bounds[:, 0] >= 0) & (bounds[:, 0] < len(offsets))].T
    return first, last.clamp(max=len(offsets) - 1)


def mention_labels(bounds: Tensor, annotation: PartialAnnotation) -> tuple[Tensor, Tensor]:
    """For any spans [..., 2]: which are labelled, and which of them are mentions."""

    def orders(spans: Sequence[Span]) -> Tensor:
        return reading_order(bounds.new_tensor(spans).view(-1, 2))

    order = reading_order(bounds)
    is_mention = torch.isin(order, orders(list(annotation.mentions())))
    known = is_mention | torch.isin(order, orders(list(annotation.non_mentions)))
    for start, last in annotation.complete:
        known |= (bounds[..., 0] >= start) & (order <= orders([last]))
    return known, is_mention


def mention_examples(example: Example) -> tuple[Tensor, Tensor]:
    """The evidence [examples, size] of every labelled span, and 1.0 where it is a mention."""
    evidence, targets = [], []
    for spans in (example.forced, *(shortlist.spans for shortlist in example.shortlists)):
        known, is_mention = mention_labels(spans.bounds, example.annotation)
        if spans is not example.forced:
            known &= ~torch.isin(spans.order, example.forced.order)
        evidence.append(spans.evidence.index_select(0, known.nonzero()[:, 0]))
        targets.append(is_mention[known])
    return torch.cat(evidence), torch.cat(targets).float()


def link_examples(model: Model, examples: Sequence[Example]) -> Iterator[tuple[Options, Tensor]]:
    for history in link_histories(model, examples):
        yield from right_options(model, history)


def link_histories(model: Model, examples: Sequence[Example]) -> Iterator[History]:
    """Unlabelled mentions are linked as the model sees fit, so the right option is the entity that
    the model has put the antecedent in (equation 5)."""
    links = [example.annotation.links(model.settings.max_span_width) for example in examples]
    taught = [(example, link) for example, link in zip(examples, links, strict=True) if link]
    histories = [_history(model, example, link) for example, link in taught]
    guesses = [[NEW] * len(history) for history in histories]
    if any(example.annotation.complete != EVERYTHING for example, _ in taught):
        with torch.no_grad():
            guesses, _ = model.linker.link(histories, model.linker.start(len(histories)))

    for (example, link), history, antecedents in zip(taught, histories, guesses, strict=True):
        position = {(start, end): i for i, (start, end) in enumerate(history.bounds.tolist())}
        starts = [start for start, _ in position]
        asked, unsearched = [], []
        for span, index in position.items():
            antecedent = link.get(span)
            if span in link or example.annotation.complete == EVERYTHING:
                earlier = position.get(antecedent, NEW) if antecedent else NEW
                earlier = earlier if earlier < index else NEW
                searched = bisect_left(starts, example.annotation.searched_from.get(span, 0))
                if not earlier == NEW < antecedents[index] < searched:
                    antecedents[index] = earlier
                asked.append(index)
                unsearched.append((earlier, searched))
        yield History(history, antecedents, asked, unsearched)


def right_options(model: Model, history: History) -> Iterator[tuple[Options, Tensor]]:
    """The options of each labelled mention, and which are right: [spans, 1 + options].

    A mention is left out if eviction or coarse pruning has left it no right option.
    """
    mentions, antecedents = history.mentions, history.antecedents
    entity = mentions.place.new_tensor(entity_numbers(antecedents))
    queries = mentions.place.new_tensor(history.asked)
    gaps = queries.new_tensor(history.unsearched or [(0, 0)] * len(queries))
    done = 0
    for options in model.linker.options(mentions.take(queries), mentions, antecedents):
        rows = slice(done, done + len(options))
        own, (after, before) = queries[rows, None], gaps[rows, :, None].unbind(1)
        done += len(options)
        same = (entity[options.mention] == entity[own]) & (options.mention != NEW)
        same |= (after < options.mention) & (options.mention < before)
        right = torch.cat([(entity[own] == own) | (after == NEW), same], 1)
        reachable = right.any(1)
        yield (options, right) if reachable.all() else (options[reachable], right[reachable])


def link_loss(scores: Tensor, right: Tensor) -> Tensor:
    """The negative log of equation 2, which for ICoref's single right option is equation 5."""
    return (scores.logsumexp(1) - scores.masked_fill(~right, -torch.inf).logsumexp(1)).sum()


def _history(model: Model, example: Example, links: dict[Span, Span | None]) -> Spans:
    """The mentions up to the last labelled one: the model's, as the labels correct them."""
    complete = example.annotation.complete == EVERYTHING
    margin = DISTRACTOR_MARGIN if complete else 0.0
    found = Spans.concatenate([model.mentions(block, margin) for block in example.shortlists])
    linked = reading_order(found.place.new_tensor([*links, *filter(None, links.values())]))
    keep = ~torch.isin(found.order, linked) & (found.order < linked.max())
    if not complete:
        known, is_mention = mention_labels(found.bounds, example.annotation)
        keep &= is_mention | ~known
    forced = example.forced.for_linking().take(
        torch.isin(example.forced.order, linked).nonzero()[:, 0]
    )
    spans = Spans.concatenate([found.take(keep.nonzero()[:, 0]), forced])
    return spans.take(spans.order.argsort())
