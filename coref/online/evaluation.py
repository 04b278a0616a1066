"""The accuracy of an online system, which is fed a sentence at a time and never sees gold."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np
import torch

from coref.active.evaluator import Evaluator
from coref.document import Cluster, Document, Text
from coref.models.model import Model, Shortlist
from coref.online.baselines import Rerunner
from coref.online.edits import Edit, Judge, edit_metrics
from coref.online.replay import Encode, cached_prefixes, cached_reader
from coref.online.resolver import OnlineResolver
from coref.online.running import PrefixScorer, running_f1
from coref.online.updates import OnlineSystem
from coref.settings import OnlineSettings


@dataclass(frozen=True)
class Accuracy:
    metrics: dict[str, float]
    document_counts: tuple[tuple[float, ...], ...]
    """A row of `coref.metrics.COUNT_COLUMNS` for each document's final clusters."""
    edits: Sequence[Edit]


@dataclass(frozen=True)
class ModelOverFeatures:
    """A `Predictor` that runs a model on the features that `encode` gives, not on cached ones."""

    model: Model
    encode: Encode

    @torch.no_grad()
    def predict(self, texts: Iterable[Text]) -> list[tuple[Cluster, ...]]:
        model = self.model
        blocks = (model.blocks(text, self.encode(text).to(model.device)) for text in texts)
        return model.resolve([(Shortlist(model.spans(b), len(b)) for b in own) for own in blocks])


def evaluate(
    model: Model, documents: Sequence[Document], singletons: bool, settings: OnlineSettings
) -> Accuracy:
    """Feed each document to the system that `settings` name, and score it at each step."""
    model = model.with_mask(settings.mask)
    if settings.system == "icoref":
        model = model.for_sentences()
    if reads_whole_text(settings):
        model.features.fill(document.text for document in documents)
    finals: list[tuple[Cluster, ...]] = []
    prefixes: list[list[np.ndarray]] = []
    edits: list[Edit] = []
    rollbacks = 0
    for number, document in enumerate(documents):
        scorer = PrefixScorer(document.clusters, singletons)
        judge = Judge(number, document, singletons)
        steps = zip(
            document.sentences, document.speakers, document.sentence_starts[1:], strict=True
        )
        counts = []
        update = None
        with _system(model, document.text, settings) as system:
            for words, speaker, length in steps:
                update = system.feed(words, speaker)
                counts.append(scorer.step(update, length))
                if update.rolled_back:
                    rollbacks += 1
                    edits += judge.edits(update.revisions)
        prefixes.append([counts[step - 1] for step in scored_steps(document, settings)])
        finals.append(update.clusters if update else ())
    final = Evaluator(documents, singletons).score(finals)
    metrics = {
        **{f"final_{name}": score for name, score in final.scores.items()},
        "running_f1": running_f1(prefixes),
        "rollback_rate": rollbacks / max(sum(len(d.sentences) for d in documents), 1),
        **(edit_metrics(edits) if settings.rollback > 1 else {}),
    }
    return Accuracy(metrics, final.document_counts, edits)


def scored_steps(text: Text, settings: OnlineSettings) -> list[int]:
    """The numbers of sentences whose prefixes count: all, or the middles of equal stretches.

    >>> scored_steps(Text("", [["a"]] * 9), OnlineSettings(system="naive-c2f", scored_prefixes=3))
    [2, 5, 8]
    """
    total = len(text.sentences)
    size = min(total, (settings.system == "naive-c2f" and settings.scored_prefixes) or total)
    return [1 + (2 * stretch + 1) * total // (2 * size) for stretch in range(size)]


def reads_whole_text(settings: OnlineSettings) -> bool:
    """Whether scoring needs the features of whole documents."""
    return settings.system != "icoref" or (settings.mask == "masked" and settings.rollback <= 1)


@contextmanager
def _system(model: Model, text: Text, settings: OnlineSettings) -> Iterator[OnlineSystem]:
    if settings.system == "offline":
        yield Rerunner(ModelOverFeatures(model, model.features), {len(text.sentences)})
    elif settings.system == "naive-c2f":
        steps = {*scored_steps(text, settings), len(text.sentences)}
        with cached_prefixes(model.features, text, sorted(steps)) as encode:
            yield Rerunner(ModelOverFeatures(model, encode), steps)
    else:
        with cached_reader(model.features, text, settings.rollback) as reader:
            yield OnlineResolver(model, settings.rollback, reader=reader)
