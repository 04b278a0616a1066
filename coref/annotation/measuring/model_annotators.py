"""How much each model has labelled, and how good it is by people's held-out passages."""

from dataclasses import dataclass
from functools import lru_cache

from coref.annotation.measuring.accuracy import can_score, keys_of, within
from coref.annotation.progress import Progress
from coref.annotation.tasks import PassageReply, Task
from coref.metrics import count, f1_scores


@dataclass(frozen=True)
class ModelAnnotator:
    """One model's work in a project."""

    name: str
    passages: int
    labels: int
    """Of its usable replies that are not for held-out passages."""
    unusable: int
    """Replies that changed the text or could not be parsed, or skips in a file."""
    reviewed: int
    discarded: bool
    scored_passages: int
    f1: dict[str, float] | None
    """The CoNLL F1 of the `annotator`, the `source` and the `adapted` model, on the held-out
    passages for which it gave a usable reply. Each passage counts as a document."""


@lru_cache(maxsize=1)
def model_annotators(progress: Progress) -> list[ModelAnnotator]:
    """The work of each model that has answered anything."""
    found = []
    for name, given in progress.ledger.by_models.items():
        replies = (stored.reply for stored in given.values())
        usable = {r.task: r for r in replies if isinstance(r, PassageReply) and r.answer != "skip"}
        training = [reply for task, reply in usable.items() if task.kind != "held-out"]
        found.append(
            ModelAnnotator(
                name,
                len(training),
                sum(reply.size for reply in training),
                len(given) - len(usable),
                sum(reply.task in progress.ledger.opinions for reply in training),
                name in progress.ledger.discarded,
                *_scored(progress, usable),
            )
        )
    return found


def _scored(
    progress: Progress, replies: dict[Task, PassageReply]
) -> tuple[int, dict[str, float] | None]:
    keys, singletons = keys_of(progress), progress.setup.singletons
    ours = [x for x in progress.cycles[-1].batch.predictions if x.task in keys.keys() & replies]
    if not can_score({x.task: keys[x.task] for x in ours}, singletons):
        return len(ours), None
    responses = {
        "annotator": [within(x.task, replies[x.task].clusters)[0] for x in ours],
        "source": [x.source for x in ours],
        "adapted": [x.adapted for x in ours],
    }
    totals = {
        name: sum(count(keys[x.task], one, singletons) for x, one in zip(ours, own, strict=True))
        for name, own in responses.items()
    }
    return len(ours), {name: float(f1_scores(total)["f1"]) for name, total in totals.items()}
