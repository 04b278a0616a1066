"""The sample corpus: model-written and model-labelled, for demonstration and not for evidence.

README.md, in this folder, gives the format and the annotation guidelines.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from importlib.resources import files

from coref.document import Document, Span
from coref.errors import CorpusError

__all__ = ["read_sample"]

_DOMAINS = ("quiz", "dialogue")
_HEADER = "# corefsweep sample, format 1"
_TITLE = re.compile(r"== ([a-z0-9-]+)")
_SENTENCE = re.compile(r"(?:(?P<speaker>\w+)> )?(?P<body>.*)")
_PIECE = re.compile(r"\[(?:(?P<entity>[a-z0-9-]+): )?|\]|[^\s\[\]]+")


def read_sample(domain: str) -> list[Document]:
    """The documents of "quiz" or "dialogue", singletons included."""
    if domain not in _DOMAINS:
        raise CorpusError(f"the sample has no domain {domain!r}: use {' or '.join(_DOMAINS)}")
    return _parse(files(__name__).joinpath(f"{domain}.txt").read_text(encoding="utf-8"), domain)


def _parse(content: str, domain: str) -> list[Document]:
    header, *lines = content.split("\n")
    if header != _HEADER:
        raise CorpusError(f"{domain}.txt, line 1: expected {_HEADER!r}")
    drafts: dict[str, _Draft] = {}
    draft = None
    for number, line in enumerate(lines, start=2):
        if not line.strip() or line.startswith("#"):
            continue
        try:
            if title := _TITLE.fullmatch(line):
                if title[1] in drafts:
                    raise CorpusError(f"the title {title[1]!r} is used twice")
                draft = drafts[title[1]] = _Draft()
            elif draft is None or line.startswith("=="):
                raise CorpusError("expected a title such as '== bike-shop'")
            else:
                draft.add_sentence(line)
        except CorpusError as error:
            raise CorpusError(f"{domain}.txt, line {number}: {error}") from None
    return [draft.finish(f"{domain}/{title}") for title, draft in drafts.items()]


class _Draft:
    """A document being read, a sentence at a time."""

    def __init__(self) -> None:
        self.sentences: list[tuple[str, ...]] = []
        self.speakers: list[str] = []
        self.mentions: defaultdict[str | None, list[Span]] = defaultdict(list)

    def add_sentence(self, line: str) -> None:
        sentence = _SENTENCE.fullmatch(line)
        assert sentence, "the pattern matches any line"
        self.sentences.append(tuple(self._read_words(sentence["body"])))
        self.speakers.append(sentence["speaker"] or "")

    def _read_words(self, body: str) -> Iterator[str]:
        """Yields the words, and records the mentions around them."""
        position = sum(map(len, self.sentences))
        opened: list[tuple[str | None, int]] = []
        for piece in _PIECE.finditer(body):
            word = piece[0]
            if word.startswith("["):
                opened.append((piece["entity"], position))
            elif word == "]":
                if not opened:
                    raise CorpusError("a ']' closes nothing")
                entity, start = opened.pop()
                if start == position:
                    raise CorpusError("a mention has no words")
                self.mentions[entity].append((start, position - 1))
            elif len(word) > 1 and word.endswith((":", ">")):
                raise CorpusError(f"{word!r} is a malformed or misplaced entity name or speaker")
            else:
                yield word
                position += 1
        if opened:
            raise CorpusError("a '[' is not closed on its line")

    def finish(self, document_id: str) -> Document:
        if not self.sentences:
            raise CorpusError(f"document {document_id!r} has no sentences")
        clusters: list[tuple[Span, ...]] = []
        for entity, spans in self.mentions.items():
            if entity is None:
                clusters.extend((span,) for span in spans)
            elif len(spans) > 1:
                clusters.append(tuple(spans))
            else:
                raise CorpusError(
                    f"document {document_id!r} names {entity!r} only once: "
                    "mend the spelling, or drop the name to make a singleton"
                )
        return Document(document_id, tuple(self.sentences), tuple(self.speakers), tuple(clusters))
