"""The head of a mention, by the dependency parse in CoNLL-U rows."""

from bisect import bisect_right

from coref.document import Span, Text

_ID, _UPOS, _HEAD = 0, 3, 6


class Heads:
    def __init__(self, nodes: list[list[str]], text: Text) -> None:
        """`nodes` are the rows of the text's words and of its empty nodes."""
        self._starts = text.sentence_starts
        self._node_of = [n for n, fields in enumerate(nodes) if fields[_ID].isdecimal()]
        self._words = [nodes[n] for n in self._node_of]

    def crosses(self, span: Span) -> bool:
        return bisect_right(self._starts, span[0]) != bisect_right(self._starts, span[1])

    def position(self, span: Span) -> int | None:
        """The head's place among the mention's nodes, from 1, or None if there is no parse.

        It is the word that governs all the others, or else the first whose governor lies outside.
        """
        sentence = bisect_right(self._starts, span[0]) - 1
        first, last = self._starts[sentence : sentence + 2]
        offset_of = {self._words[word][_ID]: word for word in range(first, last)}
        words = range(span[0], min(span[1] + 1, last))
        if not all(self._words[word][_HEAD].isdecimal() for word in words):
            return None

        def ancestors(word: int | None) -> set[int]:
            found: set[int] = set()
            while word is not None and word not in found:
                found.add(word)
                word = offset_of.get(self._words[word][_HEAD])
            return found

        tops = [w for w in words if offset_of.get(self._words[w][_HEAD], -1) not in words]
        common = set.intersection(*map(ancestors, tops)) if len(tops) > 1 else set()
        head = min(
            tops or words,
            key=lambda word: (word not in common, self._words[word][_UPOS] == "PUNCT"),
        )
        return self._node_of[head] - self._node_of[span[0]] + 1
