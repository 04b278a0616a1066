"""How an annotator's time divides between reading and labelling.

Nobody can tell a page when reading stops and deciding starts. So each answer's seconds are fitted
as a price for each of its labels, plus one for each word that its annotator had not read before.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.optimize import nnls

from coref.annotation.budget import PRICES, word_mask
from coref.annotation.events import PassageReply
from coref.annotation.ledger import Entry
from coref.annotation.progress import Progress
from coref.document import Text

FEWEST_ANSWERS = 20
FEWEST_PASSAGES = 3
_LONGEST_ANSWER_SECONDS = 300
_SLOWEST_WORD_SECONDS = 1
_SLOWEST_MENTION_SECONDS = 30


@dataclass(frozen=True)
class Timing:
    answers: int
    """The labels that were timed, and not interrupted by a break."""
    price: str
    """The field of `AnnotationCosts` that `label_seconds` measures."""
    label_seconds: float
    word_seconds: float


def timing_of(progress: Progress, annotator: str | None = None) -> Timing | None:
    """Held-out passages are left out, since they take longer without proposals."""
    ledger = progress.ledger
    entries = [*ledger.marks, *(e for given in ledger.opinions.values() for e in given.values())]
    own = [
        e for e in entries if annotator in (None, e.annotator) and e.reply.task.kind != "held-out"
    ]
    return measure(own, progress.pool, progress.settings.costs.word_seconds)


def measure(entries: Sequence[Entry], texts: Sequence[Text], word_seconds: float) -> Timing | None:
    """Of the commonest kind of answer. None while too few have been timed.

    Passages are much of a length, so their times cannot show a word's price. It is taken as given.
    """
    read: dict[tuple[str, int], int] = defaultdict(int)
    rows: dict[tuple[str, bool], list[tuple[int, int, float]]] = defaultdict(list)
    for entry in entries:
        reply, task = entry.reply, entry.reply.task
        is_passage = isinstance(reply, PassageReply)
        if is_passage and reply.answer == "skip":
            continue
        start = 0 if getattr(reply, "read_up_to", True) else task.start
        end = len(texts[task.document].words) - 1 if reply.answer == "end" else task.end
        before = read[entry.annotator, task.document]
        read[entry.annotator, task.document] |= word_mask(start, end)
        words = (read[entry.annotator, task.document] ^ before).bit_count()
        labels = reply.size if is_passage else int(reply.answer != "end")
        longest = _LONGEST_ANSWER_SECONDS + _SLOWEST_WORD_SECONDS * words
        if entry.seconds and entry.seconds <= longest + _SLOWEST_MENTION_SECONDS * reply.size:
            price = PRICES["passage" if entry.is_mark else task.kind]
            rows[price, is_passage].append((labels, words, entry.seconds))
    sizes = Counter({key: sum(row[0] for row in own) for key, own in rows.items()})
    for (price, by_passage), labels in sizes.most_common(1):
        table = np.array(rows[price, by_passage], dtype=float)
        if labels < FEWEST_ANSWERS or len(table) < FEWEST_PASSAGES:
            break
        if by_passage:
            _, words, seconds = table.sum(0).tolist()
            word_seconds = min(word_seconds, seconds / 2 / max(words, 1))
            return Timing(labels, price, (seconds - word_seconds * words) / labels, word_seconds)
        return Timing(labels, price, *nnls(table[:, :2], table[:, 2])[0].tolist())
    return None
