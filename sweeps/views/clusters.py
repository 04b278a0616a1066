"""Clusters shown in their text: in brackets for a terminal, or as a page."""

import base64
import hashlib
from collections.abc import Sequence

from rich.text import Text

from analysis.names import counted
from coref.document import Document
from sweeps.terminal import printable
from sweeps.views.marks import MarkedText

_COLOURS = ("blue", "red", "green", "magenta", "cyan", "yellow")
_SUBSCRIPTS = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")
_FORMS_LISTED = 6
_GOLDEN_ANGLE = 137.5
"""Hues this far apart stay distinct however many there are."""


def as_brackets(documents: Sequence[Document]) -> Text:
    """
    >>> ann = Document("d", [["Ann", "sold", "her", "car"]], clusters=[[(0, 0), (2, 2)], [(2, 3)]])
    >>> print(as_brackets([ann]).plain, end="")
    == d ==
    [Ann]₁ sold [[her]₁ car]
    <BLANKLINE>
      1  Ann | her
    """
    return Text("\n").join(_bracketed(MarkedText(document)) for document in documents)


def as_page(documents: Sequence[Document]) -> str:
    """One file, which loads nothing."""
    from jinja2 import Environment, PackageLoader, StrictUndefined

    loader = PackageLoader("sweeps.views")
    environment = Environment(loader=loader, autoescape=True, undefined=StrictUndefined)
    environment.filters |= {"counted": counted, "printable": printable}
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
