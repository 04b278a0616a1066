"""Builds the earlier mentions among which a labelled link is chosen, and computes the link loss."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

from coref.document import Cluster, Span, reading_key
from coref.models.linker import NEW, Linker, Options, entity_numbers
from coref.models.spans import Spans
from coref.training.partial_annotation import PartialAnnotation, most_recent_antecedents


@dataclass(frozen=True, slots=True)
class Mention:
    """A span that the linker is shown, whether the labels or the source model put it there."""

    span: Span
    entity: Span
    """The first mention of its entity."""
    labelled: bool = False
    """Whether its link is labelled, and so is trained on."""
    antecedent: Span | None = None
    searched_from: int = 0
    """The annotator looked for an antecedent from this word on, and may have missed one before."""


@dataclass(frozen=True)
class History:
    """Mentions in reading order, of one document or of several in turn, and how they are linked."""

    mentions: Spans
    antecedents: Sequence[int]
    asked: Sequence[int]
    """The positions of the mentions whose links are labelled."""
    unsearched: Sequence[tuple[int, int]] = ()
    """For each of `asked`, two positions between which the annotator did not look. An entity last
    mentioned there may be the right one too, and so may a new one if the first is `NEW`."""
    starts: Sequence[int] = (0,)
    """The position of each document's first mention."""


def document_mentions(
    annotation: PartialAnnotation, guessed: Sequence[Cluster], width: int
) -> list[Mention]:
    """The mentions of `guessed` clusters, corrected by the labels, up to the last labelled link.

    Labelled spans and their antecedents are there whatever the model made of them. So the right
    option is the entity that the model has put the antecedent in (equation 5).
    """
    links, guesses = annotation.links(width), most_recent_antecedents(guessed)
    if not links:
        return []
    known, end = annotation.mentions(), max(map(reading_key, links))
    spans = {span for span in guesses if span in known or not annotation.covers(span)}
    spans = {*spans, *links, *filter(None, links.values())}
    mentions: dict[Span, Mention] = {}
    for span in sorted((span for span in spans if reading_key(span) <= end), key=reading_key):
        guess = guesses.get(span)
        while guess and guess not in mentions:
            guess = guesses[guess]
        antecedent, searched_from = links.get(span), annotation.searched_from.get(span, 0)
        antecedent = antecedent if antecedent in mentions else None
        if span in links and (antecedent or not guess or guess[0] >= searched_from):
            guess = antecedent
        entity = mentions[guess].entity if guess else span
        mentions[span] = Mention(span, entity, span in links, antecedent, searched_from)
    return list(mentions.values())


def right_options(linker: Linker, history: History) -> Iterator[tuple[Options, Tensor]]:
    """The options of each labelled mention, and which are right: [spans, 1 + options].

    None is right if eviction or coarse pruning has dropped the antecedent.
    """
    mentions, antecedents = history.mentions, history.antecedents
    entity = mentions.place.new_tensor(entity_numbers(antecedents))
    queries = mentions.place.new_tensor(history.asked)
    gaps = queries.new_tensor(history.unsearched or [(0, 0)] * len(queries))
    done = 0
    for options in linker.options(mentions.take(queries), mentions, antecedents, history.starts):
        rows = slice(done, done + len(options))
        own, (after, before) = queries[rows, None], gaps[rows, :, None].unbind(1)
        done += len(options)
        same = (entity[options.mention] == entity[own]) & (options.mention != NEW)
        same |= (after < options.mention) & (options.mention < before)
        yield options, torch.cat([(entity[own] == own) | (after == NEW), same], 1)


def link_loss(linker: Linker, history: History) -> Tensor:
    """The negative log of equation 2, which for ICoref's single right option is equation 5.

    It is summed over the labelled mentions that have a right option.
    """
    total = history.mentions.vector.new_zeros(())
    for options, right in right_options(linker, history):
        scores, right = options.with_new(), right | ~right.any(1, keepdim=True)
        wanted = scores.masked_fill(~right, -torch.inf)
        total = total + (scores.logsumexp(1) - wanted.logsumexp(1)).sum()
    return total
