"""One sweep's results as a file of evidence. It holds numbers, and no corpus text."""

import gzip
import json
import re
import zlib
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path
from typing import Any, Literal

import pandas as pd
from pydantic import BaseModel, ConfigDict, JsonValue

from analysis.axes import FINE_TUNING, OPTIONAL_AXES
from analysis.errors import EvidenceError
from analysis.recommender.migrations import upgraded
from analysis.recommender.profile import Profile
from coref.document import Text
from coref.models import cards
from coref.models.store import read_model
from coref.storage import atomic_path, digest, home

FORMAT_VERSION = 3
SUFFIX = ".json.gz"
SHIPPED = Path(__file__).with_name("shipped")

# The stored format: these do not follow the columns of the results table.
TRIAL_COLUMNS = (
    *("domain", "strategy", "k", "m", "seed", "cycle", "budget"),
    *("spans", "documents_read", "words_read", "f1", "f1_without_singletons"),
)
OPTIONAL_COLUMNS = {"corrections": 0, "growth": 0.0, "muc_f1": None, "sibling": False}
"""A file leaves out those of these columns that have this value throughout."""
ONLINE_COLUMNS = (
    *("domain", "system", "rollback", "seed", "architecture", "train_mask", "inference_mask"),
    *("strategy", "k", "m", "final_f1", "running_f1", "wait_ms", "latency_p95_ms"),
    "rollback_rate",
)

_DAMAGE = (OSError, EOFError, zlib.error, AttributeError, KeyError, TypeError, ValueError)

Entities = Literal["all", "some", "people"]


class Stored(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class SourceModel(Stored):
    """The model that a file's trials started from."""

    hash: str
    encoder: str
    train_mask: str
    name: str | None = None
    """The shipped model that it is or was. None for a user's own file, which goes by its hash."""

    @property
    def is_replaced(self) -> bool:
        """Whether the model of this name has other weights today."""
        if self.name not in cards.SHIPPED:
            return self.name is not None
        return read_model(str(self.name)).fingerprint != self.hash


class ProbeScores(Stored):
    """What one source model scores on a probe: CoNLL F1, and the F1 of finding its mentions."""

    with_singletons: tuple[float, float]
    without_singletons: tuple[float, float]

    def under(self, singletons: bool) -> tuple[float, float]:
        return self.with_singletons if singletons else self.without_singletons


class ScoredProbe(Stored):
    """The size of a few labelled passages, and how the source models score on them."""

    words: int
    mentions: int
    scores: dict[str, ProbeScores]
    """By source model."""
    learned: dict[str, ProbeScores] = {}
    """For some of them, the scores when each half is resolved after learning from the other."""

    def score(self, source: str, singletons: bool) -> float:
        """The mean of a source's two scores, which varies less than CoNLL F1 does."""
        return sum(self.scores[source].under(singletons)) / 2

    def merged_with(self, other: "ScoredProbe") -> "ScoredProbe":
        """This probe, with what another sweep measured on the same passages."""
        merged = {"scores": other.scores | self.scores, "learned": other.learned | self.learned}
        return self.model_copy(update=merged)

    def signals(self, source: str, singletons: bool) -> tuple[float, float]:
        """What a forecast reads: `score`, and the same mean after learning."""
        return self.score(source, singletons), sum(self.learned[source].under(singletons)) / 2


class KnownDomain(Stored):
    """What is known of a swept domain besides its trials."""

    corpus: str
    """Domains of one corpus share their guidelines, and so count as one in a forecast."""
    data: str
    """A hash of the data, its caps and the scored part. Trials pair up only where it is equal."""
    texts: str
    """`texts_hash` of its documents."""
    singletons: bool
    entities: Entities | None
    mentions_per_word: float
    pool_words: int
    profile: Profile
    language: str = "en"
    probes: dict[int, ScoredProbe] = {}
    """By seed: random passages of that seed's pool."""


class EvidenceFile(Stored):
    """The trials of one sweep from one source model, under one method."""

    format_version: Literal[3] = 3
    sweep: str
    spec: dict[str, JsonValue]
    model: SourceModel
    method: dict[str, JsonValue]
    """The `version`, the recipe, and any settings that are not the default."""
    domains: dict[str, KnownDomain]
    trials: dict[str, list[JsonValue]]
    """`TRIAL_COLUMNS`, each as a list, and any of `OPTIONAL_COLUMNS`."""
    online: dict[str, list[JsonValue]]
    """`ONLINE_COLUMNS`, each as a list."""

    @property
    def version(self) -> int:
        """The `METHOD_VERSION` under which its trials ran."""
        return int(str(self.method["version"]))

    @property
    def recipe(self) -> str:
        """The recipe's name, without its parameters."""
        recipe: Any = self.method[FINE_TUNING.name]
        return recipe["method"]

    @property
    def departures(self) -> list[str]:
        """How its method differs from a plain trial's."""
        recipe: Any = self.method[FINE_TUNING.name]
        given = self.method | {
            FINE_TUNING.name: self.recipe + " with parameters of its own" * (len(recipe) > 1)
        }
        plain = {"version": self.method["version"], FINE_TUNING.name: FINE_TUNING.default}
        return [f"{key} {value}" for key, value in given.items() if value != plain.get(key)]

    def trial_table(self, own_model: str | None = None) -> pd.DataFrame:
        """The trials as a results table. A source with no name is `own_model`, or its hash."""
        return pd.DataFrame(self.trials, columns=list(TRIAL_COLUMNS)).assign(
            **{name: self.trials.get(name, usual) for name, usual in OPTIONAL_COLUMNS.items()},
            **{axis.name: self.method.get(axis.name, axis.default) for axis in OPTIONAL_AXES}
            | {
                "model": self.model.name or own_model or self.model.hash[:8],
                "fine_tuning": self.recipe,
            },
        )

    def online_table(self) -> pd.DataFrame:
        return pd.DataFrame(self.online, columns=list(ONLINE_COLUMNS))

    def save(self, folder: Path) -> Path:
        """Write the file and return its path. The same evidence always gives the same bytes."""
        path = evidence_path(folder, self.sweep)
        try:
            with atomic_path(path) as temporary:
                temporary.write_bytes(gzip.compress(self.model_dump_json().encode(), mtime=0))
        except OSError as error:
            raise EvidenceError(f"cannot write {path}: {error.strerror}") from error
        return path


def own_folder() -> Path:
    """The folder of the sweeps that the user has added."""
    return home() / "evidence"


def evidence_path(folder: Path, sweep: str) -> Path:
    """Where a sweep's file lies in a folder.

    >>> evidence_path(Path(), "plans [general]").name
    'plans.general.json.gz'
    """
    plain = re.fullmatch(r"([A-Za-z0-9-]+)(?: \[([a-z0-9-]+)\])?", sweep)
    return folder / f"{'.'.join(filter(None, plain.groups())) if plain else digest(sweep)}{SUFFIX}"


def evidence_paths(folder: Path) -> list[Path]:
    return sorted(folder.glob(f"*{SUFFIX}"))


def shipped_evidence() -> list[EvidenceFile]:
    """The files that come with the package."""
    return _files_in(SHIPPED)


def own_evidence() -> list[EvidenceFile]:
    """The files of the sweeps that the user has added."""
    return _files_in(own_folder())


def _files_in(folder: Path) -> list[EvidenceFile]:
    return [_read_once(path, path.stat().st_mtime_ns) for path in evidence_paths(folder)]


@lru_cache(maxsize=256)
def _read_once(path: Path, modified: int) -> EvidenceFile:
    return read_evidence(path)


def read_evidence(path: Path) -> EvidenceFile:
    """Read a file of any format. Raises `EvidenceError` if it is damaged or too new."""
    try:
        content = json.loads(gzip.decompress(path.read_bytes()))
        if content["format_version"] > FORMAT_VERSION:
            raise EvidenceError(f"{path} was written by a newer corefsweep; upgrade to use it")
        file = EvidenceFile.model_validate(upgraded(content))
        if not set(file.trial_table()["domain"]) <= file.domains.keys():
            raise ValueError("it has trials of a domain that it does not describe")
    except _DAMAGE as error:
        cause = str(error).partition("\n")[0]
        raise EvidenceError(
            f"{path} is damaged ({cause}); delete it, or add its sweep to the evidence again"
        ) from error
    return file


def columns_of(table: pd.DataFrame, names: Iterable[str]) -> dict[str, list[JsonValue]]:
    """Columns of a table as a file stores them."""
    rounded = table.round(5).astype(object).where(table.notna(), None)
    return {name: rounded[name].tolist() for name in names}


def texts_hash(texts: Iterable[Text]) -> str:
    """A hash of some documents, whatever their order and their names."""
    return digest(sorted(text.text_hash for text in texts))
