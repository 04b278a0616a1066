"""The first stage: one span scorer for all the guidelines, each with a last layer of its own."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

from coref.models.model import Model
from coref.models.spans import HIDDEN_SIZE, evidence_part
from coref.settings import TrainingSettings
from coref.training.descent import descend
from coref.training.examples import forced_spans, mention_labels, within_block
from coref.training.partial_annotation import EVERYTHING, PartialAnnotation
from coref.training.sources.family import Family
from coref.training.sources.guidelines import Annotated, Clusters
from coref.training.sources.treebank import TYPES
from coref.training.trainer import boundary_loss

TYPE_WEIGHT = 0.5
"""Entity types are taught on the side, so that a few labels can later single some out."""


def train_head_words(model: Model, documents: Sequence[Annotated]) -> None:
    scorer, encoder = model.spans, model.spans.link_encoder

    def loss(document: Annotated) -> Tensor:
        rows = [(*s, m.head) for s, m in document.mentions.items() if s[1] - s[0] < encoder.widths]
        first, last, head = torch.tensor(rows).T
        logits = encoder.head_word(scorer.standard(model.features(document.text)))[:, 0]
        return functional.cross_entropy(encoder.head_scores(logits, first, last), head - first)

    encoder.head_word.requires_grad_(True)
    parsed = [document for document in documents if document.mentions]
    descend([(encoder.head_word.parameters(), 3e-3)], parsed, loss, TrainingSettings(epochs=4))
    encoder.head_word.requires_grad_(False)


def train_mentions(
    family: Family, steps: Sequence[Sequence[Annotated]], settings: TrainingSettings
) -> None:
    model = next(iter(family.values()))
    types = nn.Linear(HIDDEN_SIZE, len(TYPES))
    model.spans.dropout.p = settings.dropout
    model.train()
    weights = [w for member in family.values() for w in member.spans.parameters()]
    descend(
        [([*weights, *types.parameters()], settings.learning_rate)],
        steps,
        lambda step: torch.stack([_loss(family, types, document) for document in step]).sum(),
        settings,
    )
    model.eval()


def _loss(family: Family, types: nn.Linear, document: Annotated) -> Tensor:
    model = next(iter(family.values()))
    scorer, widths = model.spans, model.settings.max_span_width
    (words,) = model.blocks(document.text)
    boundaries = scorer.boundaries(words)
    # The quick scorer keeps what any guideline marks. Only `all-entities` rules the rest out.
    marked = _marked(document, sum(document.clusters.values(), ()))
    first, last = within_block(boundaries, forced_spans(marked, widths))
    if "all-entities" in document.clusters:
        total = boundary_loss(boundaries, marked)
    else:
        total = -0.5 * boundaries.of(first, last)[:, 1:].sum()
    both = torch.stack([first, last], 1), torch.stack(scorer.shortlist(boundaries), 1)
    codes = (torch.cat(both) @ torch.tensor([len(words), 1])).unique()
    bounds = torch.stack([codes // len(words), codes % len(words)], 1)
    evidence, _, _ = scorer.rate(boundaries, *bounds.T)
    for guideline, clusters in document.clusters.items():
        _, is_mention = mention_labels(bounds, _marked(document, clusters))
        rating = family[guideline].spans.rating
        logits = rating(evidence[:, -rating.in_features :])[:, 0]
        total = total + functional.binary_cross_entropy_with_logits(
            logits, is_mention.float(), reduction="sum"
        )
    kinds = {span: TYPES.index(mention.type) for span, mention in document.mentions.items()}
    targets = torch.tensor([kinds.get((start, end), -100) for start, end in bounds.tolist()])
    logits = types(evidence_part(evidence, "hidden"))
    return total + TYPE_WEIGHT * functional.cross_entropy(logits, targets, reduction="sum")


def _marked(document: Annotated, clusters: Clusters) -> PartialAnnotation:
    spans = frozenset(span for cluster in clusters for span in cluster)
    return PartialAnnotation(document.text, unlinked=spans, complete=EVERYTHING)
