"""What the model offers an annotator. Where their own answers say otherwise, those prevail."""

from __future__ import annotations

from itertools import pairwise
from typing import TYPE_CHECKING

from coref.annotation.entities import Entities, is_near_miss
from coref.annotation.progress import Progress
from coref.annotation.tasks import Task, clusters_of
from coref.document import Cluster, Span, reading_key

if TYPE_CHECKING:
    from coref.annotation.assistant import Assistant

SUGGESTIONS = 6
OWN_SUGGESTIONS = 2
"""Places that are kept for entities which the annotator found, and the model did not offer."""


def proposals(assistant: Assistant, progress: Progress, task: Task) -> tuple[Cluster, ...]:
    """The clusters that a passage is shown with: a model annotator's, or else our model's.

    A held-out passage has none. Each has at most one mention before the passage. That is one which
    an annotator has marked, unless they are to read the earlier text anyway.
    """
    if task.kind == "held-out":
        return ()
    if task in progress.model_labelled:
        return progress.model_labelled[task].clusters
    own, first = Entities.around(progress, task), (task.start, task.end + 1)
    given = {span: antecedent for span, antecedent in own.links if task.holds(span)}
    links = dict.fromkeys(filter(task.holds, own.cluster_of), None) | given
    for cluster in assistant.clusters(progress, task.document):
        if len(cluster) == 1 and not progress.setup.singletons:
            continue
        spans = sorted(set(filter(None, map(own.as_meant, cluster))), key=reading_key)
        earlier = [span for span in spans if span[0] < task.start]
        known = [span for span in earlier if span in own.cluster_of]
        anchors = known or (earlier if progress.reads_up_to(task) else [])
        anchor = own.latest(anchors[-1], first) if anchors else None
        for antecedent, span in pairwise([anchor, *filter(task.holds, spans)]):
            if span and span not in given:
                links[span] = antecedent
    if task.kind == "mentions":
        return clusters_of(dict.fromkeys(links).items())
    return clusters_of(links.items())


def suggestions(assistant: Assistant, progress: Progress, task: Task, span: Span) -> list[Span]:
    """Antecedents for a span: the latest mention of each of the likeliest entities."""
    own = Entities.around(progress, task)

    def fitting(spans: list[Span]) -> list[Span]:
        latest = (own.latest(other, span) for other in filter(None, map(own.as_meant, spans)))
        earlier = (other for other in latest if reading_key(other) < reading_key(span))
        return [*dict.fromkeys(other for other in earlier if not is_near_miss(span, other))]

    ranked = fitting(assistant.antecedents(progress, task.document, span))
    nearest = fitting(sorted(own.cluster_of, key=reading_key, reverse=True))
    best = ranked[: SUGGESTIONS - OWN_SUGGESTIONS]
    found = [other for other in nearest if other not in best][:OWN_SUGGESTIONS]
    return [*dict.fromkeys([*best, *found, *ranked])][:SUGGESTIONS]


def adjustments(assistant: Assistant, progress: Progress, task: Task) -> list[Span]:
    """Up to two mentions of which an asked span is a near miss."""
    own = Entities.around(progress, task)
    predicted = (
        span for cluster in assistant.clusters(progress, task.document) for span in cluster
    )
    spans = dict.fromkeys([*own.cluster_of, *filter(None, map(own.as_meant, predicted))])
    return [span for span in spans if is_near_miss(task.span, span)][:2]
