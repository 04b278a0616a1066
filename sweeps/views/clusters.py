"""Clusters shown in their text: in brackets for a terminal, or as a page."""

import base64
import hashlib
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from rich.text import Text

from coref.document import Document
from coref.error_analysis.mention_types import MentionTypes
from coref.formats import as_raw
from sweeps.terminal import printable
from sweeps.views.pages import templates

_COLOURS = ("blue", "red", "green", "magenta", "cyan", "yellow")
_SUBSCRIPTS = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")
_FORMS_LISTED = 6
_GOLDEN_ANGLE = 137.5
"""Hues this far apart stay distinct however many there are."""


class Mark(NamedTuple):
    """The point at which a mention opens or closes."""

    entity: int
    """The entity's number, from 1 in the order of first mentions, or 0 for a singleton."""
    opens: bool


@dataclass(frozen=True)
class Entity:
    number: int
    name: str
    """Its most telling mention."""
    mentions: Counter[str]


class MarkedText:
    """A document's text with its mentions marked, and its entities of several mentions."""

    def __init__(self, document: Document) -> None:
        self.id = document.id
        raw = as_raw(document)
        self._source, types = raw.source, MentionTypes(document)
        self._mentions: list[tuple[int, int, int]] = []
        self.entities: list[Entity] = []
        for cluster in document.clusters:
            number = len(self.entities) + 1 if len(cluster) > 1 else 0
            self._mentions += [(*raw.stretch(span), number) for span in cluster]
            if number:
                texts = {s: " ".join(raw.source[slice(*raw.stretch(s))].split()) for s in cluster}
                name = texts[types.most_telling(cluster)]
                self.entities.append(Entity(number, name, Counter(texts.values())))
        self.singletons = len(document.clusters) - len(self.entities)

    def pieces(self) -> Iterator[str | Mark]:
        """Yield text and marks that nest. A mention that crosses another is closed and reopened."""
        waiting = sorted(self._mentions, key=lambda one: (one[0], -one[1]), reverse=True)
        opened: list[tuple[int, int, int]] = []
        written = 0
        for point in sorted({point for mention in waiting for point in mention[:2]}):
            yield self._source[written:point]
            written, crossing = point, []
            while any(end == point for _, end, _ in opened):
                mention = opened.pop()
                yield Mark(mention[2], opens=False)
                crossing += [mention] * (mention[1] > point)
            while waiting and waiting[-1][0] == point:
                crossing.append(waiting.pop())
            for mention in sorted(crossing, key=lambda one: -one[1]):
                opened.append(mention)
                yield Mark(mention[2], opens=True)
        yield self._source[written:]


def as_brackets(documents: Sequence[Document]) -> Text:
    """The documents for a terminal, with their mentions in brackets and their entities listed.

    >>> ann = Document("d", [["Ann", "sold", "her", "car"]], clusters=[[(0, 0), (2, 2)], [(2, 3)]])
    >>> print(as_brackets([ann]).plain, end="")
    == d ==
    [Ann]₁ sold [[her]₁ car]
    <BLANKLINE>
      1  Ann | her
    """
    return Text("\n").join(_bracketed(MarkedText(document)) for document in documents)


def as_page(documents: Sequence[Document]) -> str:
    """The documents as one HTML file, which loads nothing else."""
    environment = templates()
    script = environment.get_template("clusters.js").render()
    texts = list(map(MarkedText, documents))
    entities = range(1, 1 + max((len(text.entities) for text in texts), default=0))
    return environment.get_template("clusters.html").render(
        texts=texts,
        hues={number: round(75 + _GOLDEN_ANGLE * number) % 360 for number in entities},
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )


def _bracketed(marked: MarkedText) -> Text:
    text, styles = Text(), [""]
    text.append(f"== {printable(marked.id)} ==\n", "bold")
    for piece in marked.pieces():
        if isinstance(piece, str):
            text.append(printable(piece, keep="\n\t"), styles[-1])
        elif piece.opens:
            styles.append(_colour(piece.entity) if piece.entity else "")
            text.append("[", styles[-1] or "dim")
        else:
            number = str(piece.entity or "").translate(_SUBSCRIPTS)
            text.append(f"]{number}", styles.pop() or "dim")
    text.rstrip()
    text.append("\n\n" if marked.entities else "\n")
    for entity in marked.entities:
        forms = [form + f" ({n})" * (n > 1) for form, n in entity.mentions.items()]
        forms[_FORMS_LISTED:] = ["..."] * (len(forms) > _FORMS_LISTED)
        text.append(f"{entity.number:>3}  ", _colour(entity.number))
        text.append(printable(" | ".join(forms)) + "\n")
    return text


def _colour(entity: int) -> str:
    return _COLOURS[(entity - 1) % len(_COLOURS)]
