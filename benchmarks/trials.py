"""Trials on the three development domains, kept in a folder so that a benchmark can be resumed."""

from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path

from pydantic import TypeAdapter

from coref.active.records import CycleRecord
from coref.active.simulation import Simulation
from coref.corpora import Split, load_corpus
from coref.models.sources import auto_sources
from coref.models.store import read_model
from coref.settings import FineTuning, TrainingSettings, TrialSettings
from coref.storage import atomic_path, digest

DOMAINS = {"litbank": "some", "friends": "people", "gum-voyage": "all"}
"""With the entities that their guidelines mark."""
SEEDS = range(5)
HEAD = FineTuning(method="head")

_RECORDS = TypeAdapter(list[CycleRecord])
_corpus = cache(load_corpus)
_model = cache(lambda name: read_model(name).load())


@dataclass(frozen=True)
class Trials:
    folder: Path
    on_test: bool = False

    def split(self, domain: str, seed: int) -> Split:
        return _split(domain, seed, self.on_test)

    def records(
        self, domain: str, seed: int, source: str = "", recipe: FineTuning = HEAD, **plan: object
    ) -> list[CycleRecord]:
        """`source` is a name, or `auto`. Left out, it is the one for the domain's guidelines."""
        settings = TrialSettings.model_validate({"seed": seed, "fine_tuning": recipe} | plan)
        path = self.folder / f"{digest(domain, source, self.on_test, settings.model_dump())}.json"
        if not path.exists():
            records = list(_simulation(domain, seed, self.on_test, source).run(settings))
            with atomic_path(path) as temporary:
                temporary.write_bytes(_RECORDS.dump_json(records))
        return _RECORDS.validate_json(path.read_bytes())

    def ceiling(self, domain: str, seed: int) -> dict[str, float]:
        return _simulation(domain, seed, self.on_test, "").ceiling(TrainingSettings()).scores


@cache
def _split(domain: str, seed: int, on_test: bool) -> Split:
    return _corpus(domain).split(seed, "test" if on_test else "dev", pool_words=40_000)


@lru_cache(maxsize=len(SEEDS))
def _simulation(domain: str, seed: int, on_test: bool, source: str) -> Simulation:
    split = _split(domain, seed, on_test)
    if source == "auto":  # Nothing is declared, so the labels have to find the guidelines.
        return Simulation({n: _model(n) for n in auto_sources(domain, split, None)}, split)
    return Simulation(
        _model(source or next(iter(auto_sources(domain, split, DOMAINS[domain])))), split
    )
