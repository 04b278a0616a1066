"""Measures how an annotator's time divides between reading and labelling.

Nobody can tell a page when reading stops and deciding starts. So each reply's seconds are fitted
as a price for each of its labels, plus one for each word that its annotator had not read before.
"""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from scipy.optimize import nnls

from coref.active.answers import WordSet
from coref.active.questions import SpanQuestion
from coref.annotation.progress import Progress
from coref.annotation.storage.ledger import StoredReply

FEWEST_ANSWERS = 20
FEWEST_PASSAGES = 3

# A reply that took longer than the sum of these was interrupted by a break.
_LONGEST_ANSWER_SECONDS = 300
_SLOWEST_WORD_SECONDS = 1
_SLOWEST_MENTION_SECONDS = 30


@dataclass(frozen=True)
class Timing:
    """The measured seconds of a label and of a word."""

    answers: int
    """How many labels were timed, and not interrupted by a break."""
    price: str
    """The field of `AnnotationCosts` that `label_seconds` measures."""
    label_seconds: float
    word_seconds: float


def timing_of(progress: Progress, annotator: str | None = None) -> Timing | None:
    """One annotator's timing, or everyone's. Held-out passages are slower, and are left out."""
    own = (x for x in progress.ledger.all_opinions() if annotator in (None, x.annotator))
    trained = (stored for stored in own if stored.reply.task.kind != "held-out")
    return fit_times(trained, progress.settings.costs.word_seconds)


def fit_times(replies: Iterable[StoredReply], word_seconds: float) -> Timing | None:
    """The timing of the commonest kind of label. None while too few have been timed.

    Passages are much of a length, so their times cannot show a word's price. For them, it is taken
    to be `word_seconds`.
    """
    read: dict[tuple[str, int], WordSet] = defaultdict(WordSet)
    rows: dict[str, list[tuple[int, int, float]]] = defaultdict(list)
    for stored in replies:
        reply, is_span = stored.reply, stored.reply.task.kind == "span"
        if reply.answer == "skip" and not is_span:
            continue
        words = len(reply.words_read - read[stored.annotator, reply.document])
        read[stored.annotator, reply.document] |= reply.words_read
        longest = _LONGEST_ANSWER_SECONDS + _SLOWEST_WORD_SECONDS * words
        if stored.seconds and stored.seconds <= longest + _SLOWEST_MENTION_SECONDS * reply.size:
            rows[reply.task.price].append((1 if is_span else reply.size, words, stored.seconds))
    sizes = {price: sum(row[0] for row in own) for price, own in rows.items()}
    price = max(sizes, key=sizes.__getitem__, default="")
    if len(rows[price]) < FEWEST_PASSAGES or (labels := sizes[price]) < FEWEST_ANSWERS:
        return None
    table = np.array(rows[price], dtype=float)
    if price == SpanQuestion.price:
        return Timing(labels, price, *nnls(table[:, :2], table[:, 2])[0].tolist())
    _, words, seconds = table.sum(0).tolist()
    word_seconds = min(word_seconds, seconds / 2 / max(words, 1))
    return Timing(labels, price, (seconds - word_seconds * words) / labels, word_seconds)
