"""The trainer of source models, ceilings and cycles, which differ only in labels and `Pace`."""

import logging
import math
from collections.abc import Callable, Collection, Sequence
from copy import deepcopy
from dataclasses import dataclass
from functools import lru_cache, partial
from itertools import chain, repeat
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from coref.devices import repeatable
from coref.document import Cluster
from coref.encoding.top_layers import TopLayers
from coref.models.model import Model
from coref.models.words import BLOCK_WORDS
from coref.settings import TrainingSettings
from coref.training.descent import descend
from coref.training.examples import Example, Inputs, examples_of, inputs_of
from coref.training.losses import step_loss
from coref.training.pace import Pace, Part, Step, part_of, plan_epochs
from coref.training.partial_annotation import EVERYTHING, PartialAnnotation
from coref.training.read_through import LabelledText, Reader

KEPT_WORDS = 50_000
"""Examples' `Inputs` stay in memory up to this many words, at 6 kB a word; else each is remade."""


def fit(
    start: Model,
    annotations: Sequence[PartialAnnotation],
    settings: TrainingSettings,
    seed: int,
    dev_score: Callable[[Model], float] | None = None,
    *,
    pace: Pace | None = None,
    guesses: Sequence[Sequence[Cluster]] = (),
    log_level: int = logging.DEBUG,
) -> Model:
    """Train a copy of `start` on whatever the annotations label, and return it.

    `dev_score` is consulted only if the settings have a patience. `guesses` has clusters for each
    annotation's text, among which the linker finds a labelled span's other options.
    """
    training = Training(start, settings, pace or Pace.plain(settings), seed)
    is_whole = all(annotation.complete == EVERYTHING for annotation in annotations)
    reads_through = bool(settings.encoder_rank and is_whole and not pace)
    member = training.add_member(start, () if reads_through else annotations, guesses)
    stopping = _EarlyStopping(partial(training.result, member), dev_score, settings.patience)
    if reads_through:
        texts = [LabelledText(annotation.text, {0: annotation}) for annotation in annotations]
        training.read_through([texts] * settings.epochs, stopping.should_stop, log_level)
    else:
        training.run(stopping.should_stop, log_level)
    return stopping.best or training.result(member)


@dataclass(frozen=True)
class Member:
    """One of the models that are trained together, and its examples."""

    start: Model
    model: Model
    examples: Sequence[Example]


class Training:
    """Trains copies of a model, each on labels of its own. They share all but the `own` weights.

    `fit` trains one. A family of sources has one for each set of guidelines.
    """

    def __init__(
        self,
        start: Model,
        settings: TrainingSettings,
        pace: Pace,
        seed: int,
        own: Collection[str] = (),
    ) -> None:
        self._settings, self._pace, self._seed = settings, pace, seed
        self._shared = {id(w): deepcopy(w) for n, w in start.named_parameters() if n not in own}
        self._members: list[Member] = []
        self._weights: dict[Part, list[nn.Parameter]] = {}
        self._top: TopLayers | None = None
        if settings.encoder_layers and pace.rates.get("encoder"):
            with repeatable(start.device, seed):
                top = TopLayers(start.features, settings.encoder_layers, settings.encoder_rank)
            self._top = top.eval()
            self._weights["encoder"] = [w for w in top.parameters() if w.requires_grad]

    def add_member(
        self,
        start: Model,
        annotations: Sequence[PartialAnnotation] = (),
        guesses: Sequence[Sequence[Cluster]] = (),
    ) -> Member:
        """Add a model to train on these annotations, and return its `Member`.

        `start` is the constructor's model, or a shallow copy of it with other settings.
        """
        model = deepcopy(start, dict(self._shared)).train()
        model.spans.dropout.p = self._settings.dropout
        model.mention_output.requires_grad_(True)
        for name, weight in model.named_parameters():
            part = part_of(name)
            weight.requires_grad &= bool(self._pace.rates.get(part))
            if weight.requires_grad:
                self._weights.setdefault(part, []).append(weight)
        whole = bool(self._top and not self._top.rank)
        size = BLOCK_WORDS if whole else self._pace.step_words
        examples = [
            example
            for annotation, guessed in zip(annotations, chain(guesses, repeat(())), strict=False)
            for example in examples_of(start, annotation, size, guessed, whole)
        ]
        self._members.append(Member(start, model, examples))
        return self._members[-1]

    def run(self, should_stop: Callable[[], bool] = bool, log_level: int = logging.DEBUG) -> None:
        """Train the members on their examples. `should_stop` is asked after each epoch."""
        pace, top = self._pace, self._top
        sizes = [[len(example.rows) for example in member.examples] for member in self._members]
        epochs = plan_epochs(sizes, self._settings.epochs, pace, self._seed)
        if not epochs or not self._weights:
            return
        used = {(n, at) for steps in epochs for n, step in steps for at in step}

        @lru_cache(None if sum(sizes[n][at] for n, at in used) <= KEPT_WORDS else 0)
        def inputs(n: int, at: int) -> Inputs:
            return inputs_of(self._members[n].start, self._members[n].examples[at])

        def loss(step: Step) -> Tensor:
            n, chosen = step
            member = self._members[n]
            moved = torch.cat([top(activations[n, at]) for at in chosen]) if top else None
            examples = [member.examples[at] for at in chosen]
            return step_loss(member.model, examples, [inputs(n, at) for at in chosen], moved)

        if top:
            excerpts = {(n, at): self._members[n].examples[at].excerpt() for n, at in used}
            activations = {key: top.activations(text) for key, text in excerpts.items()}
            top.train(not top.rank)  # Low-rank updates gained nothing from the encoder's dropout.
        self._descend(epochs, loss, should_stop, log_level)

    def read_through(
        self,
        epochs: Sequence[Sequence[LabelledText]],
        should_stop: Callable[[], bool] = bool,
        log_level: int = logging.DEBUG,
    ) -> None:
        """Train with the encoder on each epoch's whole texts. It replaces `run` for much text."""
        assert self._top, "the settings must train the encoder"
        reader = Reader(self._top, [member.model for member in self._members])
        random = np.random.default_rng(self._seed)
        steps = [reader.plan(texts, random) for texts in epochs]
        self._descend(steps, reader.loss, should_stop, log_level)

    def _descend(
        self,
        epochs: Sequence[Sequence[Any]],
        loss: Callable[[Any], Tensor],
        should_stop: Callable[[], bool],
        log_level: int,
    ) -> None:
        pace = self._pace
        shares = {w: share for p, share in pace.shares.items() for w in self._weights.get(p, ())}
        initial = {weight: weight.detach().clone() for weight in shares}
        groups = [(weights, pace.rates[part]) for part, weights in self._weights.items()]
        descend(groups, epochs, loss, self._settings, self._seed, should_stop, log_level)
        for weight, share in shares.items():
            weight.detach().lerp_(initial[weight], 1 - share)

    def result(self, member: Member) -> Model:
        """Copy the member's model as trained so far. A frozen span scorer is the start's own."""
        start = member.start
        has_moved = self._weights.keys() & {"projection", "span_scorer", "link_encoder"}
        model = deepcopy(start, {} if has_moved else {id(start.spans): start.spans})
        moved = {name: w for name, w in member.model.named_parameters() if w.requires_grad}
        model.load_state_dict(moved, strict=False)
        if self._top:
            model.features = start.features.after_training(self._top.trained_weights())
        return model


class _EarlyStopping:
    def __init__(
        self,
        current: Callable[[], Model],
        score: Callable[[Model], float] | None,
        patience: int | None,
    ) -> None:
        self._current, self._score, self._patience = current, score, patience
        self.best: Model | None = None
        self._best_score, self._waited = -math.inf, 0

    def should_stop(self) -> bool:
        if not (self._score and self._patience):
            return False
        self._waited += 1
        if (score := self._score(model := self._current())) > self._best_score:
            self.best, self._best_score, self._waited = model, score, 0
        return self._waited >= self._patience
