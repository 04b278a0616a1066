"""How an annotator's time divides between reading and labelling.

Nobody can tell a page when reading stops and deciding starts. So each answer's seconds are fitted
as a fixed price, plus a price for each word that had not been reached before in its document.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.optimize import nnls

from coref.annotation.events import Reply
from coref.document import Text

FEWEST_ANSWERS = 20
_LONGEST_ANSWER_SECONDS = 300
_SLOWEST_WORD_SECONDS = 1


@dataclass(frozen=True)
class Timing:
    answers: int
    """Those that were timed, and not interrupted by a break."""
    label_seconds: float
    word_seconds: float
    labelling_hours: float
    reading_hours: float


def measure(replies: Sequence[Reply], texts: Sequence[Text]) -> Timing | None:
    """None while too few answers have been timed."""
    reached: dict[int, int] = {}
    rows = []
    for reply in replies:
        before = reached.get(reply.document, 0)
        place = reply.span[1] + 1 if reply.span else len(texts[reply.document].words)
        reached[reply.document] = max(before, place)
        words = reached[reply.document] - before
        if (
            reply.seconds
            and reply.seconds <= _LONGEST_ANSWER_SECONDS + _SLOWEST_WORD_SECONDS * words
        ):
            rows.append((reply.answer != "end", words, reply.seconds))
    if len(rows) < FEWEST_ANSWERS:
        return None
    table = np.array(rows, dtype=float)
    prices, _ = nnls(table[:, :2], table[:, 2])
    return Timing(len(rows), *prices.tolist(), *(prices * table[:, :2].sum(0) / 3600).tolist())
