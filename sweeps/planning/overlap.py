"""Keeps a source model from being scored on the documents that it was trained on."""

import logging
from dataclasses import replace

from coref.corpora import Split
from coref.errors import ModelError
from coref.models.routing import warn_if_unknown
from coref.models.sources import Relation, relation
from ray_jobs.cells.online import LATENCY
from ray_jobs.cells.source_models import SharedModel
from ray_jobs.tracking.reader import StoredSweep
from sweeps.planning.targets import Target, short_hash
from sweeps.results.plans import SIBLING

logger = logging.getLogger(__name__)


class Overlap:
    def __init__(self, stored: StoredSweep) -> None:
        self._stored = stored
        self._relations: dict[tuple[str, str, str], Relation] = {}
        self._warned: set[tuple[str, str]] = set()
        self._paired: set[tuple[str, str]] = set()

    def relation(self, target: Target, source: SharedModel, split: Split) -> Relation:
        key = (target.name, source.model.key, split.fingerprint)
        if key not in self._relations:
            corpus = "private" if target.corpus.private else target.corpus.name
            self._relations[key] = relation(source.model.value, corpus, split)
        return self._relations[key]

    def checked(self, target: Target, source: SharedModel, name: str, split: Split) -> Target:
        """The target, tagged with whether the source is a sibling."""
        if (name, target.language) not in self._paired:
            self._paired.add((name, target.language))
            warn_if_unknown(target.language, source.model.value, name)
        found = self.relation(target, source, split)
        if found == "saw-evaluation":
            problem = f"{name} was trained on documents that it would be scored on in {target.name}"
            if not self._has_begun(target, source):
                raise ModelError(
                    f"{problem}. Choose another --model (`corefsweep models` lists what each was "
                    "trained on), or a domain or seeds that it has not seen"
                )
            if (name, target.name) not in self._warned:
                self._warned.add((name, target.name))
                logger.warning("%s; the sweep began so, and its scores are too high", problem)
        return replace(target, tags=target.tags | {SIBLING: str(found != "unrelated").lower()})

    def _has_begun(self, target: Target, source: SharedModel) -> bool:
        """Whether runs from before this check, which have no tag, pair the model and the data."""
        wanted = {
            short_hash(source.model.value.fingerprint),
            target.conditions[f"the data of {target.name}"],
        }
        runs = (run for run in self._stored.every_run.values() if run.kind != LATENCY)
        return any(SIBLING not in run.tags and wanted <= {*run.conditions.values()} for run in runs)
