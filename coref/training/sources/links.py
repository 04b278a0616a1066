"""The second stage: one linker for all the guidelines, trained on their gold mentions."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import torch
from torch import Tensor, nn
from torch.nn import functional

from coref.document import reading_key
from coref.models import pair_features
from coref.models.link_encoder import HIDDEN_SIZE
from coref.models.linker import NEW
from coref.models.model import Model
from coref.models.spans import Spans
from coref.settings import TrainingSettings
from coref.training.descent import descend
from coref.training.examples import History, link_loss, right_options
from coref.training.partial_annotation import PartialAnnotation, most_recent_antecedents
from coref.training.sources.family import Family
from coref.training.sources.guidelines import Annotated
from coref.training.sources.mentions import TYPE_WEIGHT
from coref.training.sources.treebank import TYPES

SPEAKER_PENALTY = 6.0
"""It gains over 3 points on the dev data of Friends, and costs nothing on GUM's."""


@dataclass(frozen=True)
class Linked:
    """A document's mentions under one guideline, ready for the link encoder."""

    guideline: str
    spans: Spans
    """Their vectors are just the attention queries and keys."""
    inputs: Tensor
    shapes: Tensor
    types: Tensor
    antecedents: list[int]


def train_links(
    family: Family, steps: Sequence[Sequence[Annotated]], settings: TrainingSettings
) -> None:
    model = next(iter(family.values()))
    types = nn.Linear(HIDDEN_SIZE, len(TYPES))
    prepared = [[each for document in step for each in _linked(model, document)] for step in steps]
    by_guideline = [
        [x for x in step if x.guideline == name] for step in prepared for name in family
    ]

    def loss(linked: Linked) -> Tensor:
        member = family[linked.guideline]
        drop, encoder = member.spans.drop, member.spans.link_encoder
        states = drop(encoder.states(drop(linked.inputs.float()), linked.shapes))
        vector = torch.cat([encoder.output(states), linked.spans.vector], 1)
        spans, asked = replace(linked.spans, vector=vector), range(len(vector))
        total = TYPE_WEIGHT * functional.cross_entropy(types(states), linked.types, reduction="sum")
        for options, right in right_options(member, History(spans, linked.antecedents, asked)):
            total = total + link_loss(options.with_new(), right)
        return total

    for member in family.values():
        member.train().spans.dropout.p = settings.dropout
    encoders = [w for member in family.values() for w in member.spans.link_encoder.parameters()]
    linkers = [w for member in family.values() for w in member.linker.parameters()]
    descend(
        [
            ([*encoders, *types.parameters()], settings.learning_rate),
            (linkers, settings.linker_learning_rate),
        ],
        list(filter(None, by_guideline)),
        lambda step: torch.stack([loss(linked) for linked in step]).sum(),
        settings,
    )
    for member in family.values():
        member.eval()


@torch.no_grad()
def _linked(model: Model, document: Annotated) -> list[Linked]:
    scorer = model.spans
    (words,) = model.blocks(document.text)
    projected = scorer.project(words)
    kinds = {mention.head: TYPES.index(mention.type) for mention in document.mentions.values()}
    found = []
    for guideline, clusters in document.clusters.items():
        annotation = PartialAnnotation(document.text, most_recent_antecedents(clusters))
        links = annotation.links(model.settings.max_span_width)
        if guideline == "ontonotes-rules":
            links = (
                dict.fromkeys(_left_out(document, annotation, model.settings.max_span_width))
                | links
            )
        if not links:
            continue
        position = {span: i for i, span in enumerate(sorted(links, key=reading_key))}
        first, last = torch.tensor(list(position)).T
        head = scorer.head_words(projected, first, last)
        inputs, shapes = scorer.link_inputs(words, projected, first, last, head)
        spans = Spans(
            place=pair_features.span_places(words, first, last),
            keys=pair_features.span_keys(words, first, last, head, more=True),
            vector=scorer.link_encoder.attention_vectors(inputs),
            evidence=inputs.new_zeros(len(inputs), 0),
        )
        types = torch.tensor([kinds.get(word, -100) for word in head.tolist()])
        antecedents = [position.get(links[span] or (-1, -1), NEW) for span in position]
        found.append(Linked(guideline, spans, inputs.half(), shapes, types, antecedents))
    return found


def _left_out(
    document: Annotated, annotation: PartialAnnotation, width: int
) -> Iterator[tuple[int, int]]:
    """OntoNotes marks no singletons. GUM's other mentions stand in for them."""
    heads = {document.mentions[s].head for s in annotation.antecedents if s in document.mentions}
    for span, mention in document.mentions.items():
        if mention.head not in heads and annotation.clip(span, width) == span:
            yield span


@torch.no_grad()
def separate_speakers(model: Model) -> None:
    """Set a prior against merging two speakers' "I", which GUM has too few speakers to teach.

    The two features are equal for any other span, so nothing else changes.
    """
    features = model.linker.output.weight[0, model.settings.pair_size :]
    features[pair_features.BOTH_SPEAK] -= SPEAKER_PENALTY
    features[pair_features.SAME_SPEAKER] += SPEAKER_PENALTY
