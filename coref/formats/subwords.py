"""Words recovered from the subwords of "minimized" jsonlines."""

from bisect import bisect_left, bisect_right
from itertools import groupby

from coref.document import Span

_SEGMENT_MARKS = {"[CLS]", "[SEP]", "<s>", "</s>"}

# Byte-level BPE shows the bytes that are not printable as the characters from U+0100 on.
_UNPRINTABLE = [*range(0x21), *range(0x7F, 0xA1), 0xAD]
_BYTE_OF_CHARACTER = {0x100 + index: byte for index, byte in enumerate(_UNPRINTABLE)}


class Subwords:
    """Segments of subwords, with the word and the sentence of each. Raises ValueError."""

    def __init__(
        self, segments: list[list[str]], word_of: list[int], sentence_of: list[int] | None
    ) -> None:
        pieces = [piece for segment in segments for piece in segment]
        if sentence_of is None:
            sentence_of = [index for index, segment in enumerate(segments) for _ in segment]
        for name, values in (("subtoken_map", word_of), ("sentence_map", sentence_of)):
            if len(values) != len(pieces):
                raise ValueError(f"{name} has {len(values)} entries for {len(pieces)} subwords")
        real = (index for index, piece in enumerate(pieces) if piece not in _SEGMENT_MARKS)
        words = [list(indices) for _, indices in groupby(real, word_of.__getitem__)]
        byte_level = any(piece.startswith("Ġ") for piece in pieces)

        self.word_starts = [word[0] for word in words]
        self.sentences = [
            [_join([pieces[index] for index in word], byte_level) for word in sentence]
            for _, sentence in groupby(words, lambda word: sentence_of[word[0]])
        ]
        self._word_ends = [word[-1] for word in words]
        self._length = len(pieces)

    def word_span(self, span: Span) -> Span:
        """The words that a span of subwords touches."""
        start = bisect_left(self._word_ends, span[0])
        end = bisect_right(self.word_starts, span[1]) - 1
        if not 0 <= span[0] <= span[1] < self._length or start > end:
            raise ValueError(
                f"the mention {list(span)} is not within the document's {self._length} subwords"
            )
        return start, end


def _join(pieces: list[str], byte_level: bool) -> str:
    word = pieces[0] + "".join(piece.removeprefix("##") for piece in pieces[1:])
    if byte_level:
        encoded = word.translate(_BYTE_OF_CHARACTER).encode("latin-1", "replace")
        word = encoded.decode(errors="replace")
    return word.replace("▁", " ").strip(" ") or word
