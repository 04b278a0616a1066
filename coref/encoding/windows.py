"""Cuts a text of any length into encoder windows. Later sentences never move earlier ones."""

from collections.abc import Iterable
from dataclasses import dataclass, field

NO_WORD = -1


@dataclass
class Window:
    """Subwords for one pass of the encoder, without its special tokens."""

    ids: list[int] = field(default_factory=list)
    words: list[int] = field(default_factory=list)
    """The word each subword stands for: `NO_WORD` for repeated context and speakers' names."""
    sentences: list[int] = field(default_factory=list)

    def tail(self, length: int) -> "Window":
        """The last subwords, as the left context of the next window."""
        start = max(0, len(self.ids) - length)
        ids = self.ids[start:]
        return Window(ids, [NO_WORD] * len(ids), self.sentences[start:])


def plan_windows(sentences: Iterable[Window], capacity: int, context: int) -> list[Window]:
    """Pack sentences greedily. One is split only when it does not fit in a fresh window."""
    windows = [Window()]
    for sentence in sentences:
        done = 0
        while done < len(sentence.ids):
            window = windows[-1]
            overflows = len(window.ids) + len(sentence.ids) - done > capacity
            if overflows and len(window.ids) > context:
                window = window.tail(context)
                windows.append(window)
            piece = slice(done, done + capacity - len(window.ids))
            window.ids += sentence.ids[piece]
            window.words += sentence.words[piece]
            window.sentences += sentence.sentences[piece]
            done = piece.stop
    return [window for window in windows if window.ids]
