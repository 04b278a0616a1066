"""The accuracy of an online system, which is fed a sentence at a time and never sees gold."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np

from coref.active.evaluator import Evaluator
from coref.document import Cluster, Document, Text
from coref.models.model import Model
from coref.online.baselines import Rerunner
from coref.online.edits import Edit, Judge, edit_metrics
from coref.online.replay import cached_prefixes, cached_reader
from coref.online.resolver import OnlineResolver
from coref.online.running import PrefixScorer, running_f1
from coref.online.updates import OnlineSystem
from coref.settings import OnlineSettings


@dataclass(frozen=True)
class Accuracy:
    metrics: dict[str, float]
    document_counts: tuple[tuple[float, ...], ...]
    """Of the final clusters: a row of `coref.metrics.COUNT_COLUMNS` for each document."""
    edits: Sequence[Edit]


def evaluate(
    model: Model, documents: Sequence[Document], singletons: bool, settings: OnlineSettings
) -> Accuracy:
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
        prefixes.append([])
        update = None
        with _system(model, document.text, settings) as system:
            for words, speaker, length in steps:
                update = system.feed(words, speaker)
                prefixes[-1].append(scorer.step(update, length))
                if update.rolled_back:
                    rollbacks += 1
                    edits += judge.edits(update.revisions)
        finals.append(update.clusters if update else ())
    final = Evaluator(documents, singletons).score(finals)
    metrics = {
        **{f"final_{name}": score for name, score in final.scores.items()},
        "running_f1": running_f1(prefixes),
        "rollback_rate": rollbacks / max(sum(map(len, prefixes)), 1),
        **(edit_metrics(edits) if settings.rollback > 1 else {}),
    }
    return Accuracy(metrics, final.document_counts, edits)


def reads_whole_text(settings: OnlineSettings) -> bool:
    """Whether scoring needs the features of whole documents."""
    return settings.system != "icoref" or (settings.mask == "masked" and settings.rollback <= 1)


@contextmanager
def _system(model: Model, text: Text, settings: OnlineSettings) -> Iterator[OnlineSystem]:
    if settings.system == "offline":
        yield Rerunner(model, model.features, len(text.sentences))
    elif settings.system == "naive-c2f":
        with cached_prefixes(model.features, text) as encode:
            yield Rerunner(model, encode)
    else:
        with cached_reader(model.features, text, settings.rollback) as reader:
            yield OnlineResolver(model, settings.rollback, reader=reader)
