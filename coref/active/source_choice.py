"""For `--model auto`: chooses the source model that best predicts the labels so far."""

from collections.abc import Mapping, Sequence

import torch
from torch import Tensor

from coref.active.learner import Learner
from coref.models.shortlists import ShortlistCache
from coref.training.examples import mention_labels
from coref.training.partial_annotation import PartialAnnotation

DECLARED_ODDS = 5.0
"""The head start, in nats, of the source that fits the declared guidelines."""

SURPRISE = 0.05
"""The share of answers that no source is expected to foresee. It caps the loss of any one."""


@torch.no_grad()
def likeliest_source(
    learners: Mapping[str, Learner], annotations: Sequence[PartialAnnotation]
) -> str:
    """The name of the learner whose source best tells which labelled spans are mentions.

    The first is the declared one, and has a head start.
    """
    if len(learners) == 1:
        return next(iter(learners))
    losses = {}
    for position, (name, learner) in enumerate(learners.items()):
        losses[name] = DECLARED_ODDS * (position > 0)
        for annotation in annotations:
            logits, is_mention = _labelled_scores(learner.shortlists, annotation)
            right = logits.where(is_mention, -logits).sigmoid()
            losses[name] -= (SURPRISE + (1 - SURPRISE) * right).log().sum().item()
    return min(losses, key=losses.__getitem__)


def _labelled_scores(cache: ShortlistCache, annotation: PartialAnnotation) -> tuple[Tensor, Tensor]:
    """The mention scores of the labelled spans, and which of them are mentions.

    Where every mention is labelled, the rest of the shortlist counts as labelled too.
    """
    model, text = cache.model, annotation.text
    named = annotation.mentions() | annotation.non_mentions
    proposable = [s for s in named if annotation.clip(s, model.settings.max_span_width) == s]
    forced = cache.spans(text, sorted(proposable))
    scores, bounds = [model.mention_scores(forced)], [forced.bounds]
    for block in cache(text):
        labels = mention_labels(block.spans.bounds, annotation)
        passed_over = labels.known & ~labels.named
        scores.append(model.mention_scores(block.spans)[passed_over])
        bounds.append(block.spans.bounds[passed_over])
    return torch.cat(scores), mention_labels(torch.cat(bounds), annotation).is_mention
