"""One sweep's results as a file of evidence. It holds numbers, and no corpus text."""

import gzip
import json
import zlib
from collections.abc import Iterable
from pathlib import Path
from typing import Any, Literal

import pandas as pd
from pydantic import BaseModel, ConfigDict, JsonValue

from analysis.axes import ANNOTATOR_ERROR, FINE_TUNING
from analysis.errors import EvidenceError
from analysis.recommender.profile import Profile
from coref.document import Text
from coref.storage import atomic_path, digest, home

FORMAT_VERSION = 1
SUFFIX = ".json.gz"
SHIPPED = Path(__file__).with_name("shipped")

# The stored format: these do not follow the columns of the results table.
TRIAL_COLUMNS = (
    *("domain", "strategy", "k", "m", "seed", "cycle", "budget"),
    *("spans", "documents_read", "words_read", "f1", "f1_without_singletons"),
)
ONLINE_COLUMNS = (
    *("domain", "system", "rollback", "seed", "architecture", "train_mask", "inference_mask"),
    *("strategy", "k", "m", "final_f1", "running_f1", "wait_ms", "latency_p95_ms"),
    "rollback_rate",
)

Entities = Literal["all", "some"]


class Stored(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class SourceModel(Stored):
    hash: str
    encoder: str
    train_mask: str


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


class EvidenceFile(Stored):
    format_version: Literal[1] = 1
    sweep: str
    spec: dict[str, JsonValue]
    model: SourceModel
    method: dict[str, JsonValue]
    """Its `version`, and the settings that are not the default. Pooled files agree on it."""
    domains: dict[str, KnownDomain]
    trials: dict[str, list[JsonValue]]
    """`TRIAL_COLUMNS`, each as a list, and `corrections` if there were any."""
    online: dict[str, list[JsonValue]]
    """`ONLINE_COLUMNS`, likewise."""

    @property
    def recipe(self) -> str:
        """Its name, without its parameters."""
        recipe: Any = self.method.get(FINE_TUNING.name, {})
        return recipe.get("method", FINE_TUNING.default)

    @property
    def departures(self) -> list[str]:
        """How its method differs from that of the shipped evidence."""
        found = []
        for key, value in self.method.items():
            if isinstance(value, dict):
                value = self.recipe + " with parameters of its own" * bool(
                    value.keys() - {"method"}
                )
            found += [f"{key} {value}"] * (key != "version")
        return found

    def trial_table(self) -> pd.DataFrame:
        """With all of a plan's columns. The model goes by the start of its hash."""
        return pd.DataFrame(self.trials, columns=list(TRIAL_COLUMNS)).assign(
            corrections=self.trials.get("corrections", 0),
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
    plain = sweep.isascii() and sweep.replace("-", "").isalnum()
    return folder / f"{sweep if plain else digest(sweep)}{SUFFIX}"


def evidence_paths(folder: Path) -> list[Path]:
    return sorted(folder.glob(f"*{SUFFIX}"))


def read_evidence(path: Path) -> EvidenceFile:
    try:
        content = json.loads(gzip.decompress(path.read_bytes()))
        if content["format_version"] > FORMAT_VERSION:
            raise EvidenceError(f"{path} was written by a newer corefsweep; upgrade to use it")
        file = EvidenceFile.model_validate(content)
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
