"""Cuts partly labelled documents into examples: the sentences that have labels."""

from bisect import bisect
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import groupby

import torch
from torch import Tensor

from coref.document import Cluster, Span, Text
from coref.models.link_encoder import LinkInputs
from coref.models.model import Model
from coref.models.spans import Projected, Spans, reading_order
from coref.models.tensors import Rows
from coref.models.words import BLOCK_WORDS, Words
from coref.training.history import Mention, document_mentions
from coref.training.partial_annotation import PartialAnnotation

HISTORY = 40
"""The linker is shown this many mentions before an example, and more to reach an antecedent."""
LONGEST_HISTORY = 1000


@dataclass
class SpanLabels(Rows):
    """Masks [words, widths] of what the labels say about every span, by its first word."""

    known: Tensor
    is_mention: Tensor
    named: Tensor
    """The spans that a label names, as opposed to those that an annotator passed over."""


@dataclass(frozen=True)
class Example:
    """Some sentences of one document. They need not be neighbours."""

    text: Text
    document: Words
    """All the words of the text."""
    rows: dict[int, int]
    """From the offset of each of the example's words to its position among them."""
    labels: SpanLabels
    history: Sequence[Mention]
    """The mentions that the linker is shown. It is empty if no link is labelled here."""

    def holds(self, span: Span) -> bool:
        return span[0] in self.rows and span[1] in self.rows

    def excerpt(self) -> Text:
        """The example's words, as a text of their own."""
        text, sentences, speakers = self.text, [], []
        for after, offsets in groupby(self.rows, partial(bisect, text.sentence_starts)):
            sentences.append(tuple(text.words[offset] for offset in offsets))
            speakers.append(text.speakers[after - 1])
        return Text(text.id, tuple(sentences), tuple(speakers))


@dataclass(frozen=True)
class Inputs:
    """An example's tensors that training does not change, kept on the CPU."""

    words: Words
    projected: Projected
    beliefs: Tensor
    """[words, widths, 2]: the starting model's probabilities of a mention, by its quick scorer and
    by its mention score. They are 0 if every span is labelled."""
    outside: tuple[Spans, LinkInputs] | None
    """The history's mentions in other sentences, as `before_link_encoder` returns them."""


def examples_of(
    model: Model,
    annotation: PartialAnnotation,
    size: int,
    guessed: Sequence[Cluster] = (),
    whole: bool = False,
) -> Iterator[Example]:
    """Yield an annotation's examples, with about `size` words of labelled sentences each.

    `guessed` clusters stand in where mentions are not labelled. With `whole`, unlabelled sentences
    are taken too, so that an encoder is trained on the windows that it will read.
    """
    words = model.words(annotation.text, model.features(annotation.text))
    groups = _groups(_labelled_sentences(annotation, whole), size)
    return examples_at(model, annotation, words, groups, guessed)


def examples_at(
    model: Model,
    annotation: PartialAnnotation,
    words: Words,
    groups: Sequence[Sequence[range]],
    guessed: Sequence[Cluster] = (),
) -> Iterator[Example]:
    """An example for each group of ranges of the text's `words`, if it has a label."""
    text, width = annotation.text, model.settings.max_span_width
    mentions, asked = document_mentions(annotation, guessed, width), annotation.without_links()
    for ranges in groups:
        offsets = own = [offset for sentence in ranges for offset in sentence]
        history = _history(mentions, set(own))
        if not model.settings.link_encoder:
            # Its linker reads the span scorer, which must then run on the history too.
            offsets = sorted({*own, *_around([mention.span for mention in history], text)})
        index = torch.tensor(offsets)
        is_own = torch.isin(index, torch.tensor(own))[:, None]
        labels = span_labels(index, width, asked).map(is_own.logical_and)
        if labels.known.any():
            yield Example(text, words, {at: row for row, at in enumerate(offsets)}, labels, history)


@torch.no_grad()
def inputs_of(start: Model, example: Example) -> Inputs:
    """Compute an example's `Inputs` with the model that training starts from."""
    words, scorer = example.document.take(torch.tensor(list(example.rows))), start.spans
    placed = words.map(lambda tensor: tensor.to(start.device))
    projected = scorer.project(scorer.standard(placed.features))
    beliefs = torch.zeros(*example.labels.known.shape, 2, device=start.device)
    if not example.labels.known.all():
        boundaries = scorer.boundaries(placed, projected)
        first, last = scorer.shortlist(boundaries)
        logits = start.mention_output(scorer.rate(boundaries, first, last)[0])[:, 0]
        beliefs[..., 0] = boundaries.scores.sigmoid()
        beliefs[first, last - first, 1] = logits.sigmoid()
    outside = [one.span for one in example.history if not example.holds(one.span)]
    described = _outside(start, example.document, outside) if outside else None
    return Inputs(words, projected.map(Tensor.cpu), beliefs.cpu(), described)


def span_labels(offsets: Tensor, width: int, annotation: PartialAnnotation) -> SpanLabels:
    """The labels [offsets, width] of the spans of up to `width` words that start at `offsets`."""
    first = offsets[:, None].expand(-1, width)
    bounds = torch.stack([first, first + torch.arange(width, device=first.device)], 2)
    return mention_labels(bounds, annotation)


def mention_labels(bounds: Tensor, annotation: PartialAnnotation) -> SpanLabels:
    """The labels of any spans, given as `bounds` [..., 2]."""

    def orders(spans: Sequence[Span]) -> Tensor:
        return reading_order(bounds.new_tensor(spans).view(-1, 2))

    order = reading_order(bounds)
    is_mention = torch.isin(order, orders(list(annotation.mentions())))
    known = named = is_mention | torch.isin(order, orders(list(annotation.non_mentions)))
    for start, last in annotation.complete:
        known = known | (bounds[..., 0] >= start) & (order <= orders([last]))
    return SpanLabels(known, is_mention, named)


def _labelled_sentences(annotation: PartialAnnotation, whole: bool) -> list[range]:
    """The words of each sentence that has a label. One that is longer than a block is cut."""
    starts = annotation.text.sentence_starts
    named = (*annotation.antecedents, *annotation.unlinked, *annotation.non_mentions)
    stretches = [(start, start) for start, _ in named]
    stretches += [(start, min(last[0], starts[-1] - 1)) for start, last in annotation.complete]
    sentences = {
        sentence
        for first, last in stretches
        for sentence in range(bisect(starts, first) - 1, bisect(starts, last))
    }
    return [
        range(start, min(start + BLOCK_WORDS, starts[n + 1]))
        for n in (range(len(starts) - 1) if whole else sorted(sentences))
        for start in range(starts[n], starts[n + 1], BLOCK_WORDS)
    ]


def _groups(sentences: Sequence[range], size: int) -> list[list[range]]:
    """Runs of sentences, of about equal length and none much over `size` words."""
    total = sum(map(len, sentences))
    count, done = -(-total // size), 0
    groups: list[list[range]] = [[] for _ in range(count)]
    for sentence in sentences:
        groups[(done + len(sentence) // 2) * count // total].append(sentence)
        done += len(sentence)
    return list(filter(None, groups))


def _history(mentions: Sequence[Mention], offsets: set[int]) -> list[Mention]:
    """A stretch of the document's mentions, in which only those at these offsets are labelled."""
    own = [at for at, one in enumerate(mentions) if one.labelled and one.span[0] in offsets]
    if not own:
        return []
    antecedents = {mentions[at].antecedent for at in own}
    needed = [at for at, one in enumerate(mentions) if one.span in antecedents]
    first = max(0, own[0] - LONGEST_HISTORY, min([own[0] - HISTORY, *needed]))
    chosen = (mentions[at] for at in sorted({*needed, *range(first, own[-1] + 1)}))
    return [one if one.span[0] in offsets else replace(one, labelled=False) for one in chosen]


def _around(spans: Sequence[Span], text: Text) -> set[int]:
    """The words of these spans, and their neighbours."""
    return {w for a, b in spans for w in range(max(0, a - 1), min(b + 2, len(text.words)))}


def _outside(model: Model, words: Words, spans: Sequence[Span]) -> tuple[Spans, LinkInputs]:
    index = torch.tensor(sorted({w for start, end in spans for w in range(start, end + 1)}))
    first, last = torch.searchsorted(index, torch.tensor(spans)).T.to(model.device)
    own = words.take(index).map(lambda tensor: tensor.to(model.device))
    projected = model.spans.project(model.spans.standard(own.features))
    found, inputs = model.spans.before_link_encoder(own, projected, first, last)
    return found, LinkInputs(inputs.features.half().cpu(), inputs.shapes.cpu())
