"""Steps that train an encoder on whole texts, a window at a time and in reading order.

On much text an encoder moves far, so its frozen features are of no use. Each window is encoded
once, at its own step. Later windows of the text link to the features that it had then.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import torch
from torch import Tensor

from coref.document import Cluster, Span, Text
from coref.encoding import quick
from coref.encoding.top_layers import TopLayers
from coref.encoding.windows import Window, plan_windows
from coref.models.model import Model, Shortlist
from coref.models.words import Words
from coref.training.examples import examples_at, inputs_of
from coref.training.losses import head_word_loss, step_loss
from coref.training.partial_annotation import EVERYTHING, PartialAnnotation

STEP_SUBWORDS = 300
"""Short windows are joined into steps of at least this size."""

HEAD_WORD_WEIGHT = 0.3


@dataclass(frozen=True)
class LabelledText:
    """A training text, with the labels of each model that learns from it."""

    text: Text
    annotations: Mapping[int, PartialAnnotation]
    """The labels, keyed by their model's position among the models that are trained together."""
    heads: Mapping[Span, int] = field(default_factory=dict)
    """Each mention's head word. Training on these keeps head words readable from the encoder."""
    masked: bool = False
    """Whether to hide later sentences, as the online resolver does."""


@dataclass(eq=False)
class _Progress:
    """A text that is being read."""

    labelled: LabelledText
    windows: list[Window]
    features: Tensor | None = None
    """[words, features], filled up to the last window that was read."""


Step = list[tuple[_Progress, int]]


class Reader:
    """Plans the steps of an epoch, and gives their losses. They must be taken in order."""

    def __init__(self, top: TopLayers, models: Sequence[Model]) -> None:
        self._top, self._models = top, models
        top.prepare_to_read()

    def plan(self, texts: Sequence[LabelledText], random: np.random.Generator) -> list[Step]:
        """Plan an epoch, with each text spread over it. A step's texts teach the same models."""
        encoder, timed = self._top.encoder, []
        capacity = encoder.room[0]
        for labelled in texts:
            sentences = encoder.subwords.sentences(labelled.text)
            windows = plan_windows(sentences, capacity, int(capacity * quick.CONTEXT))
            progress, times = _Progress(labelled, windows), np.sort(random.random(len(windows)))
            timed += [(time, progress, number) for number, time in enumerate(times)]
        steps: list[Step] = []
        filling: dict[tuple[int, ...], Step] = {}
        for _, progress, number in sorted(timed, key=lambda entry: entry[0]):
            step = filling.setdefault(key := tuple(progress.labelled.annotations), [])
            step.append((progress, number))
            if sum(len(each.windows[at].ids) for each, at in step) >= STEP_SUBWORDS:
                steps.append(filling.pop(key))
        return [*steps, *filling.values()]

    def loss(self, step: Step) -> Tensor:
        total, read = torch.zeros(()), []
        for progress, number in step:
            labelled = progress.labelled
            own, vectors = self._top.read(progress.windows[number], labelled.masked)
            if progress.features is None:
                progress.features = torch.zeros(len(labelled.text.words), vectors.shape[1]).half()
            progress.features[own] = vectors.detach().half().cpu()
            words = self._models[0].words(labelled.text, progress.features)
            read.append((labelled, words, own, vectors - vectors.detach()))
            if heads := _within(labelled.heads, own):
                total = (
                    total + HEAD_WORD_WEIGHT * head_word_loss(self._models[0], vectors, heads).cpu()
                )
            if number + 1 == len(progress.windows):
                progress.features = None
        for position in step[0][0].labelled.annotations:
            model, examples, moved = self._models[position], [], []
            for labelled, words, own, change in read:
                annotation = labelled.annotations[position]
                guessed = _guesses(model, annotation, words[: own.stop])
                groups = [[range(own.start, own.stop)]]
                for example in examples_at(model, annotation, words, groups, guessed):
                    examples.append(example)
                    moved.append(change)
            if examples:
                inputs = [inputs_of(model, example) for example in examples]
                total = total + step_loss(model, examples, inputs, torch.cat(moved))
        return total


def _within(heads: Mapping[Span, int], words: slice) -> dict[Span, int]:
    """The `heads` of the spans within `words`, with offsets counted from the slice's start."""
    return {
        (first - words.start, last - words.start): head - words.start
        for (first, last), head in heads.items()
        if words.start <= first and last < words.stop
    }


@torch.no_grad()
def _guesses(model: Model, annotation: PartialAnnotation, words: Words) -> Sequence[Cluster]:
    """The model's own clusters, where the labels are partial. A labelled mention keeps its ends."""
    if annotation.complete == EVERYTHING:
        return ()
    placed = words.map(lambda tensor: tensor.to(model.device))
    (clusters,) = model.eval().resolve([[Shortlist(model.spans(placed), len(words))]])
    model.train()
    labelled, owners = sorted(annotation.mentions()), dict[Span, int]()
    for number, cluster in enumerate(clusters):
        for first, last in cluster:
            overlapping = (span for span in labelled if span[0] <= last and first <= span[1])
            owners.setdefault(next(overlapping, (first, last)), number)
    return [tuple(s for s in owners if owners[s] == number) for number in set(owners.values())]
