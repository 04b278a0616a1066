"""One sweep's results as a file of evidence. It holds numbers, and no corpus text."""

import gzip
import json
import re
import zlib
from collections.abc import Iterable
from pathlib import Path
from typing import Any, Literal

import pandas as pd
from pydantic import BaseModel, ConfigDict, JsonValue

from analysis.axes import ANNOTATOR_ERROR, FINE_TUNING
from analysis.errors import EvidenceError
from analysis.recommender.migrations import upgraded
from analysis.recommender.profile import Profile
from coref.document import Text
from coref.models.cards import CARDS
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
LATER_COLUMNS = {"corrections": 0, "growth": 0.0, "muc_f1": None, "sibling": False}
"""A file may lack these, which then have these values."""
ONLINE_COLUMNS = (
    *("domain", "system", "rollback", "seed", "architecture", "train_mask", "inference_mask"),
    *("strategy", "k", "m", "final_f1", "running_f1", "wait_ms", "latency_p95_ms"),
    "rollback_rate",
)

Entities = Literal["all", "some", "people"]


class Stored(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class SourceModel(Stored):
    hash: str
    encoder: str
    train_mask: str
    name: str | None = None
    """The shipped model that it is or was. None for a user's own file, which goes by its hash."""

    @property
    def is_replaced(self) -> bool:
        """Whether the model of this name has other weights today."""
        if self.name not in CARDS:
            return self.name is not None
        return read_model(str(self.name)).fingerprint != self.hash


class ProbeScores(Stored):
    """What one source model scores on a probe: CoNLL F1, and the F1 of finding its mentions."""

    with_singletons: tuple[float, float]
    without_singletons: tuple[float, float]

    def under(self, singletons: bool) -> tuple[float, float]:
        return self.with_singletons if singletons else self.without_singletons


class Probe(Stored):
    """A few labelled passages, as the source models see them."""

    words: int
    mentions: int
    scores: dict[str, ProbeScores]
    """By source model."""


class KnownDomain(Stored):
    corpus: str
    """Domains of one corpus share their guidelines, and so count for less than strangers."""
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
    probes: dict[int, Probe] = {}
    """By seed: random passages of that seed's pool."""


class EvidenceFile(Stored):
    """The trials of one sweep from one source model, under one method."""

    format_version: Literal[3] = 3
    sweep: str
    spec: dict[str, JsonValue]
    model: SourceModel
    method: dict[str, JsonValue]
    """Its `version`, its recipe, and any settings that are not the default. Pooled files agree."""
    domains: dict[str, KnownDomain]
    trials: dict[str, list[JsonValue]]
    """`TRIAL_COLUMNS`, each as a list, and any of `LATER_COLUMNS`."""
    online: dict[str, list[JsonValue]]
    """`ONLINE_COLUMNS`, likewise."""

    @property
    def version(self) -> int:
        """The `METHOD_VERSION` under which its trials ran."""
        return int(str(self.method["version"]))

    @property
    def recipe(self) -> str:
        """Its name, without its parameters."""
        recipe: Any = self.method[FINE_TUNING.name]
        return recipe["method"]

    @property
    def departures(self) -> list[str]:
        """How its method differs from a plain trial's."""
        found = []
        for key, value in self.method.items():
            if isinstance(value, dict):
                value = self.recipe + " with parameters of its own" * bool(
                    value.keys() - {"method"}
                )
            is_plain = key == "version" or (key, value) == (FINE_TUNING.name, FINE_TUNING.default)
            found += [] if is_plain else [f"{key} {value}"]
        return found

    def trial_table(self) -> pd.DataFrame:
        """With all of a plan's columns. The model goes by the start of its hash."""
        return pd.DataFrame(self.trials, columns=list(TRIAL_COLUMNS)).assign(
            **{name: self.trials.get(name, usual) for name, usual in LATER_COLUMNS.items()},
            model=self.model.hash[:8],
            fine_tuning=self.recipe,
            annotator_error=self.method.get(ANNOTATOR_ERROR.name, ANNOTATOR_ERROR.default),
        )

    def online_table(self) -> pd.DataFrame:
        return pd.DataFrame(self.online, columns=list(ONLINE_COLUMNS))

    def save(self, folder: Path) -> Path:
        """The same evidence always gives the same bytes."""
        path = evidence_path(folder, self.sweep)
        try:
            with atomic_path(path) as temporary:
                temporary.write_bytes(gzip.compress(self.model_dump_json().encode(), mtime=0))
        except OSError as error:
            raise EvidenceError(f"cannot write {path}: {error.strerror}") from error
        return path


def own_folder() -> Path:
    return home() / "evidence"


def evidence_path(folder: Path, sweep: str) -> Path:
    """
    >>> evidence_path(Path(), "plans [general]").name
    'plans.general.json.gz'
    """
    plain = re.fullmatch(r"([A-Za-z0-9-]+)(?: \[([a-z0-9-]+)\])?", sweep)
    return folder / f"{'.'.join(filter(None, plain.groups())) if plain else digest(sweep)}{SUFFIX}"


def evidence_paths(folder: Path) -> list[Path]:
    return sorted(folder.glob(f"*{SUFFIX}"))


def read_evidence(path: Path) -> EvidenceFile:
    try:
        content = json.loads(gzip.decompress(path.read_bytes()))
        if content["format_version"] > FORMAT_VERSION:
            raise EvidenceError(f"{path} was written by a newer corefsweep; upgrade to use it")
        file = EvidenceFile.model_validate(upgraded(content))
        if not set(file.trial_table()["domain"]) <= file.domains.keys():
            raise ValueError("it has trials of a domain that it does not describe")
    except (
        OSError,
        EOFError,
        zlib.error,
        AttributeError,
        KeyError,
        TypeError,
        ValueError,
    ) as error:
        cause = str(error).partition("\n")[0]
        raise EvidenceError(
            f"{path} is damaged ({cause}); delete it, or add its sweep to the evidence again"
        ) from error
    return file


def columns_of(table: pd.DataFrame, names: Iterable[str]) -> dict[str, list[JsonValue]]:
    rounded = table.round(5).astype(object).where(table.notna(), None)
    return {name: rounded[name].tolist() for name in names}


def texts_hash(texts: Iterable[Text]) -> str:
    """The same for the same documents, in any order and under any names."""
    return digest(sorted(text.text_hash for text in texts))
