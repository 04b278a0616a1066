"""Papers and novels divided into documents, so that a pool has enough of them."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from itertools import pairwise

from coref.document import Document
from coref.formats.raw import as_raw, raw_original

_HEADING = re.compile(r"^(?!Figure|Table)(?:.{0,200}[^.\s]|.{1,80}\.)\n+(?=.{250})", re.MULTILINE)
"""A short line above a paragraph. A caption stays with the section that it interrupts."""
_FEWEST_SECTION_WORDS, _EXCERPT_WORDS = 600, 1500


def at_sections(paper: Document) -> list[Document]:
    """A new document starts at a heading, once the last has 600 words."""
    raw = raw_original(paper) or as_raw(paper.text)
    starts = [raw.characters[word][0] for word in raw.sentence_starts[:-1]]
    headings = [bisect_left(starts, found.start()) for found in _HEADING.finditer(raw.source)]
    return list(_divided(paper, headings, _FEWEST_SECTION_WORDS))


def in_excerpts(novel: Document) -> list[Document]:
    """A new document starts at a sentence, once the last has 1,500 words."""
    return list(_divided(novel, range(len(novel.sentences)), _EXCERPT_WORDS))


def _divided(work: Document, sentences: Sequence[int], words: int) -> Iterator[Document]:
    """Cut before some of these sentences. No mention is cut, and no part is under half size."""
    starts, cuts = work.sentence_starts, [0]
    spans = [span for cluster in work.clusters for span in cluster]
    for sentence in sentences:
        word = starts[sentence]
        is_due = word - starts[cuts[-1]] >= words and 2 * (starts[-1] - word) >= words
        if is_due and not any(start < word <= end for start, end in spans):
            cuts.append(sentence)
    for number, (first, last) in enumerate(pairwise([*cuts, len(work.sentences)]), start=1):
        low, high = starts[first], starts[last]
        clusters = tuple(
            tuple((start - low, end - low) for start, end in cluster if low <= start < high)
            for cluster in work.clusters
        )
        id = f"{work.id}_part{number}"
        yield Document(id, work.sentences[first:last], work.speakers[first:last], clusters)
