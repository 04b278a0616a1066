"""What changed between two models' clusters of the same texts, where no labels say who is right."""

from collections.abc import Sequence
from typing import Any

from coref.document import Document
from coref.error_analysis.analysis import ErrorAnalysis
from coref.error_analysis.kinds import CHANGE_KINDS


def changes(
    old: Sequence[Document], new: Sequence[Document], singletons: bool, examples: int | None
) -> dict[str, Any]:
    """The count and examples of each kind of change, as JSON. With `examples=None`, all of them.

    A change is what would be an error of the new clusters, were the old ones the key.
    """
    pairs = list(zip(old, new, strict=True))
    summary = ErrorAnalysis(pairs, singletons).summary(examples)
    changed = sum(_clusters(one, singletons) != _clusters(two, singletons) for one, two in pairs)
    return {
        "agreement": summary["conll_f1"] if changed else 1.0,
        "documents": summary["documents"],
        "changed_documents": changed,
        "old_mentions": summary["key_mentions"],
        "new_mentions": summary["response_mentions"],
        "changes": {
            name: {
                "count": kind["count"],
                "by_type": {type_: own["count"] for type_, own in kind["by_type"].items()},
                "examples": kind["examples"],
            }
            for name, kind in zip(CHANGE_KINDS, summary["kinds"].values(), strict=True)
        },
    }


def _clusters(document: Document, singletons: bool) -> object:
    return document.clusters if singletons else document.without_singletons().clusters
