"""Keeps a source model from being scored on the documents that it was trained on."""

from dataclasses import replace

from coref.corpora import Split
from coref.errors import ModelError
from coref.models.routing import warn_if_unknown
from coref.models.sources import Relation, relation
from ray_jobs.cells.source_models import SharedModel
from sweeps.planning.targets import Target
from sweeps.results.plans import SIBLING


class Overlap:
    """Checks each source model against each split once, however many cells they share."""

    def __init__(self) -> None:
        self._relations: dict[tuple[str, str, str], Relation] = {}
        self._paired: set[tuple[str, str]] = set()

    def relation(self, target: Target, source: SharedModel, split: Split) -> Relation:
        """How the source's training data relates to the split."""
        key = (target.name, source.model.key, split.fingerprint)
        if key not in self._relations:
            corpus = "private" if target.corpus.private else target.corpus.name
            self._relations[key] = relation(source.model.value, corpus, split)
        return self._relations[key]

    def checked(self, target: Target, source: SharedModel, name: str, split: Split) -> Target:
        """The target, tagged with whether the source is a sibling.

        Raises `ModelError` if the source was trained on a document that it would be scored on.
        """
        if (name, target.language) not in self._paired:
            self._paired.add((name, target.language))
            warn_if_unknown(target.language, source.model.value, name)
        found = self.relation(target, source, split)
        if found == "saw-evaluation":
            raise ModelError(
                f"{name} was trained on documents that it would be scored on in {target.name}. "
                "Choose another --model (`corefsweep models` lists what each was trained on), or "
                "a domain or seeds that it has not seen"
            )
        return replace(target, tags=target.tags | {SIBLING: str(found != "unrelated").lower()})
