"""Trials on the development corpora, kept in a folder so that a benchmark can be resumed."""

from dataclasses import dataclass, replace
from functools import cache, lru_cache
from pathlib import Path

from pydantic import TypeAdapter

from coref.active.records import CycleRecord
from coref.active.simulation import Simulation
from coref.corpora import CATALOGUE, Split, load_corpus
from coref.corpora.division import cap
from coref.encoding.quick import is_quicker
from coref.models.model import Model
from coref.models.sources import fitting_sources, marked_entities
from coref.models.store import read_model
from coref.settings import TrainingSettings, TrialSettings
from coref.storage import atomic_path, digest

FAR = ("stm", "scierc", "enron", "potsdam")
"""Unlike the text that the sources learned from. The others are near it."""
NEAR = ("codi-persuasion", "litbank", "friends", "gum-voyage", "craft")

POOL_WORDS = {"scierc": 30_000}
"""16,000 for the others. Four hours of SciERC's sparse labels take more."""
SCORED_WORDS = 12_000

_RECORDS = TypeAdapter(list[CycleRecord])


@dataclass(frozen=True)
class Trials:
    folder: Path

    def records(self, corpus: str, share: float = 1.0, **plan: object) -> list[CycleRecord]:
        """`plan` has fields of `TrialSettings`. The seed draws this `share` of the pool."""
        settings = TrialSettings.model_validate(plan)
        path = self.folder / f"{digest(corpus, share, settings.model_dump())}.json"
        if not path.exists():
            records = list(simulation(corpus, share, settings.seed * (share < 1)).run(settings))
            with atomic_path(path) as temporary:
                temporary.write_bytes(_RECORDS.dump_json(records))
        return _RECORDS.validate_json(path.read_bytes())

    def ceiling(self, corpus: str) -> float:
        return simulation(corpus).ceiling(TrainingSettings()).scores["f1"]


@lru_cache(maxsize=1)
def simulation(corpus: str, share: float = 1.0, seed: int = 0) -> Simulation:
    """From the source that a sweep would choose, with the features that it would use."""
    split, source = _dev_split(corpus)
    words = int(share * sum(len(document.words) for document in split.pool))
    return Simulation(_model(source), replace(split, pool=cap(split.pool, words, None, seed)))


@cache
def _dev_split(name: str) -> tuple[Split, str]:
    corpus = load_corpus(name)
    split = corpus.split(0, "dev", POOL_WORDS.get(name, 16_000))
    split = replace(split, dev=(), evaluation=cap(split.evaluation, SCORED_WORDS, None, 0))
    entities, language = marked_entities(corpus), CATALOGUE[name].language
    return split, fitting_sources(entities, split.singletons, language, [split])[0]


@lru_cache(maxsize=1)
def _model(name: str) -> Model:
    saved = read_model(name)
    return saved.with_features(is_quicker(saved.settings.encoder)).load()
