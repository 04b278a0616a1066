"""Loads a spec's domains, checks their splits, and describes what all of a domain's cells share."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from importlib.metadata import version
from pathlib import Path

from analysis.axes import MODEL, SOURCE
from coref.active.records import METHOD_VERSION
from coref.corpora import Corpus, Split, load_corpus
from coref.errors import CorpusError, SettingsError
from coref.models.routing import language_of
from coref.models.sources import marked_entities
from coref.storage import digest
from ray_jobs.cells.active import Stage
from ray_jobs.cells.inputs import Shared
from ray_jobs.cells.protocol import Description
from ray_jobs.cells.source_models import SharedModel
from ray_jobs.tracking.conditions import ENCODING, METHOD, SOURCE_MODEL
from sweeps.results.cell_inputs import CAPS
from sweeps.specs.active import ActiveSpec
from sweeps.specs.base import Domain, SweepSpec

MAX_CELLS = 100_000


@dataclass(frozen=True)
class Target:
    """A loaded domain, with the parts of a `Description` that all of its cells have."""

    name: str
    domain: Domain
    corpus: Corpus
    language: str
    entities: str | None
    """Which entities the domain's guidelines mark, if the spec or the catalogue says."""
    private: bool
    """Whether the domain's words must be kept out of MLflow and the logs."""
    params: dict[str, str]
    conditions: dict[str, str]
    tags: dict[str, str]
    chosen: dict[str, str] = field(default_factory=dict)
    axis_values: dict[str, str] = field(default_factory=dict)

    def under(self, conditions: Mapping[str, str]) -> "Target":
        """A copy whose cells also have these conditions."""
        return replace(self, conditions={**self.conditions, **conditions})

    def of_model(self, source: SharedModel, path: str, role: str) -> "Target":
        """A copy for the cells of one model. `role` is the condition that holds its hash."""
        model = source.model.value
        encoder = model.settings.encoder
        tags = {"model": Path(path).name, "encoder": encoder.name, "train_mask": encoder.mask}
        params = self.params | {"model_hash": model.fingerprint}
        chosen = {SOURCE: Path(path).name}
        described = replace(self, params=params, tags=self.tags | tags, chosen=chosen)
        return described.under({role: short_hash(model.fingerprint)})

    def on_axis(self, source: SharedModel, name: str) -> "Target":
        """A copy for the cells of the source model that the axis `model` calls `name`."""
        described = self.of_model(source, name, SOURCE_MODEL)
        return replace(
            described,
            tags=described.tags | {"model": name},
            chosen={MODEL.name: name, SOURCE: name},
            axis_values={SOURCE_MODEL: name},
        )

    @property
    def source_suffix(self) -> str:
        """The part of a run's name that gives its source, unless `model=` already does."""
        source = self.chosen.get(SOURCE)
        return f" {SOURCE}={source}" if source not in (None, self.chosen.get(MODEL.name)) else ""

    def describe(
        self,
        kind: str,
        name: str,
        params: Mapping[str, str],
        conditions: Mapping[str, str] | None = None,
        tags: Mapping[str, str] | None = None,
        parent: str | None = None,
    ) -> Description:
        """Describe a cell of this domain, with params, conditions and tags of its own."""
        model = self.chosen.get(MODEL.name, MODEL.default)
        suffix = f" model={model}" * (model != MODEL.default) + self.source_suffix
        return Description(
            kind=kind,
            name=f"{self.name} {name}{suffix}",
            params={**self.params, **params},
            conditions={**self.conditions, **(conditions or {})},
            axis_values=self.axis_values,
            tags={**self.tags, **(tags or {})},
            chosen=self.chosen,
            parent=parent,
        )

    def stage(self, source: SharedModel, split: Split) -> Stage:
        """What an actor needs to run this source model on a split of the domain."""
        corpus = "private" if self.corpus.private else self.corpus.name
        return Stage(source, shared_split(split), self.private, corpus=corpus)


def shared_split(split: Split) -> Shared[Split]:
    """A split as an input of cells."""
    return Shared(f"split-{split.fingerprint}", split)


def load_targets(spec: SweepSpec) -> list[Target]:
    """Load the spec's domains. Raises `SettingsError` if two have one name."""
    targets = [_target(spec, domain) for domain in spec.domains]
    name, count = Counter(target.name for target in targets).most_common(1)[0]
    if count > 1:
        raise SettingsError(
            f"{count} domains are named {name!r}; give each a `name`, or use --domain NAME=PATH"
        )
    return targets


def checked_split(spec: SweepSpec, target: Target, seed: int, stops_early: bool) -> Split:
    """A seed's split, within the spec's caps. Raises if it lacks labels, or a needed dev set."""
    caps = (spec.setting(target.domain, key) for key in ("pool_words", "pool_documents"))
    split = target.corpus.split(seed, spec.evaluate_on, *caps)
    for part, documents in (("pool", split.pool), (f"{spec.evaluate_on} set", split.evaluation)):
        if not any(document.clusters for document in documents):
            raise CorpusError(
                f"with seed {seed}, the {part} of {target.name} has no coreference annotation; "
                "annotate more documents, or leave out those that have none"
            )
    split = split.scored_on(spec.setting(target.domain, "evaluation_documents"), seed)
    if not any(document.clusters for document in split.evaluation):
        raise CorpusError(
            f"with seed {seed}, the scored documents of {target.name} have no coreference "
            "annotation; raise `evaluation_documents`"
        )
    if stops_early and not split.dev:
        raise SettingsError(
            f"`patience` stops training on a dev set, and {target.name} has none; give it a dev "
            "file, or leave `patience` out"
        )
    return split


def check_cell_count(count: int) -> None:
    """Raise `SettingsError` if a grid of this size is over the limit."""
    if count > MAX_CELLS:
        raise SettingsError(
            f"the grid has {count:,} cells, over the limit of {MAX_CELLS:,}; narrow it, or split "
            "it into several sweeps"
        )


def short_hash(*parts: object) -> str:
    """A hash of JSON values, short enough to store with every run."""
    return digest(*parts)[:16]


def _target(spec: SweepSpec, domain: Domain) -> Target:
    reading = {key: spec.setting(domain, key) for key in ("format", "language")}
    corpus = load_corpus(domain.corpus, spec.setting(domain, "singletons"), **reading)
    name = domain.name or corpus.name
    caps = {key: spec.setting(domain, key) for key in CAPS}
    params = {
        "domain": name,
        "evaluate_on": spec.evaluate_on,
        **{key: str(cap) for key, cap in caps.items() if cap},
        "data_hash": corpus.fingerprint,
    }
    conditions = {
        f"the data of {name}": short_hash(corpus.fingerprint, caps),
        "evaluate_on": spec.evaluate_on,
        METHOD: str(METHOD_VERSION),
    }
    if isinstance(spec, ActiveSpec):
        conditions[ENCODING] = spec.encoding
    private = corpus.private and not spec.share_text
    tags = {"version": version("corefsweep"), **{key: how for key, how in reading.items() if how}}
    language = language_of(corpus.documents, corpus.language)
    entities = spec.setting(domain, "entities") or marked_entities(corpus)
    return Target(name, domain, corpus, language, entities, private, params, conditions, tags)
