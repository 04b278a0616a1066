"""The built-in recipes. Each calls `trainer.fit` with the parts to train and their rates.

The rates were chosen on the development corpora; docs/benchmarks.md has what else was tried.
"""

import math
from collections.abc import Mapping, Sequence
from copy import copy
from dataclasses import replace

from coref.document import Cluster
from coref.models.model import Model
from coref.settings import TrainingSettings
from coref.training.pace import Pace, Part
from coref.training.partial_annotation import PartialAnnotation
from coref.training.recipes import Context
from coref.training.trainer import fit

Annotations = Sequence[PartialAnnotation]

ERRORS_FOR_FULL_MOVE = 200
"""With fewer errors by the source model on the labels, a fit is averaged with the source."""

LINK_SHARE = 0.8
"""The most that the linker keeps of its change. It overfits sooner than the span scorer."""

LABELS_A_STEP = 10
"""A fit takes at most one step for this many labels, or its pace's `most_steps` if that is more."""

_LINK_PARTS: tuple[Part, ...] = ("link_encoder", "pair_scorer", "pair_output")

HEAD = Pace(
    {
        "projection": 1e-3,
        "span_scorer": 3e-3,
        "link_encoder": 7e-4,
        "pair_scorer": 1e-3,
        "pair_output": 1e-3,
    },
    step_words=300,
    fewest_steps=20,
    most_steps=80,
)
HEAD_TRAINING = TrainingSettings(epochs=6, dropout=0.25, weight_decay=0)

ENCODER = Pace(
    {
        "encoder": 4e-3,
        "projection": 3e-4,
        "span_scorer": 7e-4,
        "link_encoder": 3e-4,
        "pair_scorer": 5e-4,
        "pair_output": 5e-4,
    },
    step_words=200,
    fewest_steps=20,
    most_steps=80,
)
"""The head is slower here: at `HEAD`'s rates it fits the labels before the encoder has moved."""
ENCODER_TRAINING = TrainingSettings(epochs=5, dropout=0.1, weight_decay=0)
ENCODER_RANK = 16

ADAPT = replace(HEAD, rates={"mention_output": 3e-2, "threshold": 0.1, "pair_output": 1e-2})
THRESHOLD = replace(HEAD, rates={"threshold": 0.2})
LAST_LAYER_TRAINING = TrainingSettings(epochs=3, dropout=0, weight_decay=0)


def head(source: Model, annotations: Annotations, context: Context) -> Model:
    """Train the whole head."""
    return _fit_as_far_as_needed(source, annotations, context, HEAD, HEAD_TRAINING)


def encoder(source: Model, annotations: Annotations, context: Context) -> Model:
    """Train the head, and low-rank updates of the upper two thirds of the encoder."""
    layers = math.ceil(2 * max(source.settings.encoder.layers) / 3)
    updates = {"encoder_layers": layers, "encoder_rank": ENCODER_RANK}
    training = ENCODER_TRAINING.model_copy(update=updates)
    return _fit_as_far_as_needed(source, annotations, context, ENCODER, training)


def adapt(source: Model, annotations: Annotations, context: Context) -> Model:
    """Train only the last layers of the mention scorer and of the pair scorer."""
    return _fit_as_far_as_needed(source, annotations, context, ADAPT, LAST_LAYER_TRAINING)


def threshold(source: Model, annotations: Annotations, context: Context) -> Model:
    """The control: train only the bias of the mention score."""
    asked = [annotation.without_links() for annotation in annotations]
    return fit(source, asked, LAST_LAYER_TRAINING, context.seed, pace=THRESHOLD)


def gradient(source: Model, annotations: Annotations, context: Context) -> Model:
    """Train as the settings say, with no averaging and no bounds on the steps, as in the paper."""
    guesses = _for_span_labels(annotations, _predictions(source, annotations, context))
    training = context.settings.training
    return fit(source, annotations, training, context.seed, context.dev_score, guesses=guesses)


def kept_share(errors: int) -> float:
    """How much of its change a fit keeps, given the source's errors on the labels.

    >>> [round(kept_share(errors), 2) for errors in (0, 8, 50, 200, 1000)]
    [0.0, 0.2, 0.5, 1.0, 1.0]
    """
    return min(1.0, math.sqrt(errors / ERRORS_FOR_FULL_MOVE))


def _fit_as_far_as_needed(
    source: Model,
    annotations: Annotations,
    context: Context,
    pace: Pace,
    training: TrainingSettings,
) -> Model:
    source = copy(source)
    source.set_singleton_rule(context.singletons)
    predictions = _predictions(source, annotations, context)
    counted = [[c for c in found if context.singletons or len(c) > 1] for found in predictions]
    share = kept_share(sum(map(PartialAnnotation.errors_of, annotations, counted)))
    labels = sum(annotation.label_count() for annotation in annotations)
    pace = replace(
        pace,
        rates=_with_freedoms(pace.rates, context) if share else {},
        shares={part: share * (LINK_SHARE if part in _LINK_PARTS else 1) for part in pace.rates},
        most_steps=max(pace.most_steps or 0, labels // LABELS_A_STEP),
    )
    guesses = _for_span_labels(annotations, predictions)
    return fit(source, annotations, training, context.seed, pace=pace, guesses=guesses)


def _with_freedoms(rates: Mapping[Part, float], context: Context) -> dict[Part, float]:
    """Multiply each rate but the threshold's by the square root of its part's freedom setting."""
    mention, link = context.settings.mention_freedom, context.settings.link_freedom
    freedoms = {"threshold": 1, "encoder": min(mention, link)} | dict.fromkeys(_LINK_PARTS, link)
    return {part: rate * freedoms.get(part, mention) ** 0.5 for part, rate in rates.items()}


def _predictions(
    source: Model, annotations: Annotations, context: Context
) -> list[tuple[Cluster, ...]]:
    shortlists = context.shortlists.of_descendant
    return source.resolve([shortlists(source, each.text, to_link=True) for each in annotations])


def _for_span_labels(
    annotations: Annotations, predictions: Sequence[Sequence[Cluster]]
) -> list[Sequence[Cluster]]:
    """The predictions, but none for a text with marked passages.

    A passage's own mentions give the linker enough wrong options, and truer ones.
    """
    pairs = zip(annotations, predictions, strict=True)
    return [() if annotation.complete else found for annotation, found in pairs]
