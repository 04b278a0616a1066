"""The keys that all kinds of spec have. docs/specs.md describes each."""

import re
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal

from pydantic import AfterValidator, BeforeValidator, Field

from coref.corpora import CATALOGUE
from coref.models.cards import CHOOSERS, DEFAULT
from coref.models.store import NAMES
from coref.settings import Settings, TrainingSettings
from ray_jobs.cluster.resources import Resources
from sweeps.specs.fields import (
    Count,
    Keyword,
    Limit,
    Seeds,
    Several,
    shorthand,
    with_keywords,
)

DECLARED = "declared"
"""Another name for `default`."""


KEY_OF = {
    "domain": "domains",
    "strategy": "strategies",
    "system": "systems",
    "mask": "masks",
    "baseline": "baselines",
}
"""The keys that are the plural of their flag. A spec may use either word."""


def is_built_in(name: str) -> bool:
    """Whether this names a corpus of the catalogue or a shipped model, and so is no path."""
    return name in CATALOGUE or name in NAMES or name in (*CHOOSERS, DECLARED)


def absolute(name: str) -> str:
    """A corpus's or a model's path made absolute. Any other name is returned as it is."""
    is_path = not is_built_in(name) and Path(name.partition("#")[0]).expanduser().exists()
    return str(Path(name).expanduser().absolute()) if is_path else name


def _printable(name: str) -> str:
    if not name.strip() or re.search(r"[\x00-\x1f\x7f-\x9f]", name):
        raise ValueError(f"{name!r} is blank or holds a control character")
    return name.strip()


def _training(value: Any) -> Any:
    switch = str(value).lower()
    if switch in ("true", "yes", "on"):
        return {}
    if switch in ("false", "no", "off", "none"):
        return None
    if isinstance(value, str):
        raise ValueError(f"give true, false or training settings, not {value!r}")
    return with_keywords(value)


Name = Annotated[str, Field(max_length=200), AfterValidator(_printable)]
ModelName = Annotated[
    str, Field(min_length=1), AfterValidator(lambda name: DEFAULT if name == DECLARED else name)
]
Entities = Keyword[Literal["all", "some", "people"] | None]
Training = Annotated[TrainingSettings | None, BeforeValidator(_training)]


class Domain(Settings):
    """A corpus, and the settings in which it departs from the rest of the spec."""

    corpus: str = Field(min_length=1)
    name: Name | None = None
    format: str | None = None
    language: str | None = None
    singletons: bool | None = None
    entities: Entities = None
    pool_words: Limit = None
    pool_documents: Limit = None
    evaluation_documents: Limit = None
    k: Several[Count] = ()
    m: Several[Limit] = ()


class SweepSpec(Resources):
    """What a sweep, an online sweep and a search share: domains, models, seeds and resources."""

    kind: ClassVar[str]
    """The command that runs this kind of spec."""

    name: Name | None = None
    device: Keyword[Literal["auto", "cpu", "cuda"]] = "auto"
    cpus_per_trial: Count = 1
    actors: Limit = None
    domains: Several[Annotated[Domain, shorthand(lambda corpus: {"corpus": corpus})]] = (
        Domain(corpus="sample-quiz"),
        Domain(corpus="sample-dialogue"),
    )
    format: str | None = None
    """The format of corpora that are files. Left out, each file is known by what it holds."""
    language: str | None = None
    """The language of corpora that are files. Left out, it is detected."""
    singletons: bool | None = None
    """Whether clusters of one mention count. Left out, as each corpus has it."""
    entities: Entities = None
    """Which entities the guidelines mark. Left out, the catalogue says."""
    model: Several[ModelName] = (DEFAULT,)
    seeds: Seeds = (0, 1, 2, 3, 4)
    evaluate_on: Keyword[Literal["test", "dev"]] = "test"
    pool_words: Limit = None
    pool_documents: Limit = None
    evaluation_documents: Limit = None
    share_text: bool = False
    """Lets words of a user's own corpus into MLflow and the logs."""
    log_models: bool = True
    """Log each domain's best model in MLflow, and keep a source model's file with the sweep."""
    timed_documents: Limit = 10
    """Evaluation documents on which latency is measured."""
    timed_prefixes: Limit = 20
    """Steps of `naive-c2f` that are timed for its percentiles."""

    @classmethod
    def key(cls, name: str) -> str:
        """The key that holds a flag's, or an axis's, values."""
        return KEY_OF.get(name, name)

    def as_file(self) -> dict[str, Any]:
        """Every key with its value, in a form that reads back as this spec in any folder."""
        keys = self.model_dump(mode="json")
        domains = [
            domain.model_dump(mode="json", exclude_unset=True) | {"corpus": absolute(domain.corpus)}
            for domain in self.domains
        ]
        return keys | {"domains": domains, "model": [absolute(path) for path in keys["model"]]}

    def model_paths(self) -> list[str]:
        """The name or path of every source model in the spec."""
        return list(self.model)

    def setting(self, domain: Domain, key: str) -> Any:
        """The value of `key` in this domain: the domain's own, or else the spec's."""
        return getattr(domain if key in domain.model_fields_set else self, key)
