"""What rollback's revisions do: fix a mistake, make one, or swap one for another."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Literal, get_args

from coref.document import Document, Span, reading_key
from coref.online.updates import Mention, Revision

Subject = Literal["mention", "link"]
Outcome = Literal["fixed", "broken", "swapped"]

EXAMPLES = 5
"""The number of examples shown of each outcome."""
_WORDS_AROUND = 12


@dataclass(frozen=True)
class Edit:
    """A revision, with what it changed and whether that was for the better."""

    document: int
    revision: Revision
    subject: Subject
    outcome: Outcome


class Judge:
    """Judges revisions against the gold clusters of the document with this number."""

    def __init__(self, number: int, document: Document, singletons: bool) -> None:
        self._number, self._singletons = number, singletons
        scored = document if singletons else document.without_singletons()
        self._first = {
            span: first
            for cluster in scored.clusters
            for first in [min(cluster, key=reading_key)]
            for span in cluster
        }

    def edits(self, revisions: Sequence[Revision]) -> Iterator[Edit]:
        """Yield the revisions' edits, except those that follow from another or stay right."""
        for revision in revisions:
            span, old, new = revision
            if old and new and (old.antecedent == new.antecedent or old.entity == new.entity):
                continue
            was_right, is_right = self._is_right(span, old), self._is_right(span, new)
            if not (was_right and is_right):
                outcome: Outcome = "fixed" if is_right else "broken" if was_right else "swapped"
                yield Edit(self._number, revision, "link" if old and new else "mention", outcome)

    def _is_right(self, span: Span, mention: Mention | None) -> bool:
        first = self._first.get(span)
        if mention is None:
            return first is None
        if mention.antecedent is None:
            return first == span or (first is None and not self._singletons)
        return first is not None and self._first.get(mention.antecedent) == first


def edit_metrics(edits: Sequence[Edit]) -> dict[str, float]:
    """The number of `edits`, and shares of it such as `edits_fixed` and `edits_link_fixed`."""
    counts = Counter(f"edits_{edit.outcome}" for edit in edits)
    counts.update(f"edits_{edit.subject}_{edit.outcome}" for edit in edits)
    parts = product(("", "mention_", "link_"), get_args(Outcome))
    names = [f"edits_{subject}{outcome}" for subject, outcome in parts] if edits else []
    return {"edits": len(edits), **{name: counts[name] / len(edits) for name in names}}


def edit_examples(edits: Sequence[Edit], documents: Sequence[Document] | None) -> str:
    """A few fixed and broken decisions from across the corpus. Without documents, only offsets."""
    lines = ["Documents are numbered from 0, and spans are word offsets with the end included."]
    for outcome in ("fixed", "broken"):
        found = [edit for edit in edits if edit.outcome == outcome]
        shown = min(EXAMPLES, len(found))
        lines += ["", f"{outcome.capitalize()}: {shown} of {len(found)}"]
        for edit in (found[index * len(found) // shown] for index in range(shown)):
            lines += ["", *_example(edit, documents[edit.document].words if documents else ())]
    return "\n".join(lines) + "\n"


def _example(edit: Edit, words: Sequence[str]) -> Iterator[str]:
    def named(span: Span) -> str:
        return f"{span} {' '.join(words[span[0] : span[1] + 1])}".strip()

    def decision(mention: Mention | None) -> str:
        if mention is None:
            return "not a mention"
        if mention.antecedent is None:
            return "a new entity"
        return f"linked to {named(mention.antecedent)}, first seen as {named(mention.entity)}"

    (start, end), before, after = edit.revision
    yield f"  document {edit.document}, span {named((start, end))}"
    if words:
        left, right = words[max(0, start - _WORDS_AROUND) : start], words[end + 1 :][:_WORDS_AROUND]
        yield f"    text:   {' '.join([*left, '[', *words[start : end + 1], ']', *right])}"
    yield f"    before: {decision(before)}"
    yield f"    after:  {decision(after)}"
