"""From a spec to its cells. Every mistake that can be found without running one is found here."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from importlib.metadata import version
from itertools import product
from pathlib import Path

from coref.active.records import METHOD_VERSION
from coref.active.strategies import load_strategy
from coref.corpora import Corpus, Split, load_corpus
from coref.errors import CorpusError, ModelError, SettingsError
from coref.models.store import SavedModel, read_model
from coref.settings import EncoderSettings, TrainingSettings, TrialSettings
from coref.storage import digest
from ray_jobs.active_cells import CEILING, TRIAL, CeilingCell, Stage, TrialCell
from ray_jobs.cells import Cell, Description, Shared
from ray_jobs.sources import Source
from ray_jobs.user_code import UserCode, find_code
from sweeps.spec import ActiveSpec, Domain, SweepSpec

MAX_CELLS = 100_000
MAX_CYCLES = 10_000


@dataclass(frozen=True)
class Plan:
    name: str
    spec: SweepSpec
    cells: Sequence[Cell]
    """In the order in which they start."""
    encoders: Sequence[EncoderSettings]


@dataclass(frozen=True)
class _Target:
    """A domain and a source model, and what all of their cells have in common."""

    name: str
    domain: Domain
    corpus: Corpus
    source: Source
    params: dict[str, str]
    conditions: dict[str, str]
    tags: dict[str, str]


def plan_active(spec: ActiveSpec, folders: Sequence[Path] = ()) -> Plan:
    """Trials are grouped by split, which actors keep. Ceilings are slow, so they start last."""
    _check_size(spec)
    code = {strategy: _find_strategy(strategy, folders) for strategy in spec.strategies}
    source = Source.of(_source_model(spec))
    targets = [_target(spec, domain, source) for domain in spec.domains]
    _check_names(targets)
    trials: list[Cell] = []
    ceilings: list[Cell] = []
    for target in targets:
        stages: dict[str, Stage] = {}
        for seed in spec.seeds:
            split = _split(spec, target, seed)
            if split.fingerprint not in stages:
                private = target.corpus.private and not spec.share_text
                stage = Stage(source, Shared(f"split-{split.fingerprint}", split), private)
                stages[split.fingerprint] = stage
                ceilings += [_ceiling(target, stage, spec.ceiling)] if spec.ceiling else []
            trials += _trials(spec, target, stages[split.fingerprint], seed, code)
    name = spec.name or "+".join(target.name for target in targets)[:200]
    return Plan(name, spec, [*trials, *ceilings], [source.model.value.settings.encoder])


def _check_size(spec: ActiveSpec) -> None:
    grids = [(spec.setting(domain, "k"), spec.setting(domain, "m")) for domain in spec.domains]
    count = len(spec.strategies) * len(spec.seeds) * sum(len(k) * len(m) for k, m in grids)
    if count > MAX_CELLS:
        raise SettingsError(
            f"the grid has {count:,} cells, over the limit of {MAX_CELLS:,}; narrow it, or split "
            "it into several sweeps"
        )
    smallest = min(min(k) for k, _ in grids)
    if spec.spans > smallest * MAX_CYCLES:
        raise SettingsError(
            f"{spec.spans:,} spans at k = {smallest} are over the limit of {MAX_CYCLES:,} cycles "
            "a trial; raise k, or lower `spans`"
        )


def _find_strategy(strategy: str, folders: Sequence[Path]) -> UserCode | None:
    module, is_users, _ = strategy.partition(":")
    code = find_code(module, folders) if is_users else None
    if code:
        code.install()
    load_strategy(strategy)
    return code


def _source_model(spec: ActiveSpec) -> SavedModel:
    model = read_model(spec.model)
    if spec.model_preset and model.preset != spec.model_preset:
        raise ModelError(
            f"this spec needs a source model made by the training preset `{spec.model_preset}`, "
            f"and the model {spec.model!r} is not one. Train it with `corefsweep train` (see its "
            "--help), and give it with --model"
        )
    return model


def _target(spec: ActiveSpec, domain: Domain, source: Source) -> _Target:
    corpus = load_corpus(domain.corpus, domain.singletons)
    if not any(document.clusters for document in corpus.documents):
        raise CorpusError(
            f"{domain.corpus} has no coreference annotation, which the simulated annotator needs; "
            "for raw text, use `corefsweep recommend`"
        )
    name = domain.name or corpus.name
    model = source.model.value
    caps = {key: spec.setting(domain, key) for key in ("pool_words", "pool_documents")}
    params = {
        "domain": name,
        "evaluate_on": spec.evaluate_on,
        **{key: str(cap) for key, cap in caps.items() if cap},
        "data_hash": corpus.fingerprint,
        "model_hash": model.fingerprint,
    }
    conditions = {
        f"the data of {name}": _hash(corpus.fingerprint, caps),
        "evaluate_on": spec.evaluate_on,
        "the source model": _hash(model.fingerprint),
        "the method's version": str(METHOD_VERSION),
    }
    tags = {
        "version": version("corefsweep"),
        "model": Path(spec.model).name,
        "encoder": model.settings.encoder.name,
    }
    return _Target(name, domain, corpus, source, params, conditions, tags)


def _check_names(targets: Sequence[_Target]) -> None:
    name, count = Counter(target.name for target in targets).most_common(1)[0]
    if count > 1:
        raise SettingsError(
            f"{count} domains are named {name!r}; give each a `name`, or use --domain NAME=PATH"
        )


def _split(spec: ActiveSpec, target: _Target, seed: int) -> Split:
    caps = (spec.setting(target.domain, key) for key in ("pool_words", "pool_documents"))
    split = target.corpus.split(seed, spec.evaluate_on, *caps)
    for part, documents in (("pool", split.pool), (f"{spec.evaluate_on} set", split.evaluation)):
        if not any(document.clusters for document in documents):
            raise CorpusError(
                f"with seed {seed}, the {part} of {target.name} has no coreference annotation; "
                "annotate more documents, or leave out those that have none"
            )
    stops_early = spec.fine_tuning.training.patience or (spec.ceiling and spec.ceiling.patience)
    if stops_early and not split.dev:
        raise SettingsError(
            f"`patience` stops training on a dev set, and {target.name} has none; give it a dev "
            "file, or leave `patience` out"
        )
    return split


def _trials(
    spec: ActiveSpec, target: _Target, stage: Stage, seed: int, code: dict[str, UserCode | None]
) -> Iterator[TrialCell]:
    common = TrialSettings(
        spans=spec.spans, document_rule=spec.document_rule, fine_tuning=spec.fine_tuning
    )
    params = target.params | {
        "split_hash": stage.split.value.fingerprint,
        "budget": str(spec.spans),
        "document_rule": spec.document_rule,
        "fine_tuning": spec.fine_tuning.method,
    }
    conditions = target.conditions | {"the trial settings": _hash(common.model_dump())}
    grid = product(spec.setting(target.domain, "k"), spec.setting(target.domain, "m"), code.items())
    for k, m, (strategy, source) in grid:
        place = {"strategy": strategy, "k": str(k), "m": str(m or "all"), "seed": str(seed)}
        own = {f"the source of {strategy}": _hash(source.fingerprint)} if source else {}
        settings = common.model_copy(update={"strategy": strategy, "k": k, "m": m, "seed": seed})
        description = Description(
            kind=TRIAL,
            name=f"{target.name} {strategy} k={k} m={place['m']} seed={seed}",
            params=params | place,
            conditions=conditions | own,
            tags=target.tags | {"settings": settings.model_dump_json()},
            expected_steps=1 + math.ceil(spec.spans / k),
        )
        yield TrialCell(description, stage, settings, source)


def _ceiling(target: _Target, stage: Stage, training: TrainingSettings) -> CeilingCell:
    split_hash = stage.split.value.fingerprint
    description = Description(
        kind=CEILING,
        name=f"{target.name} ceiling split={split_hash[:6]}",
        params=target.params | {"split_hash": split_hash},
        conditions=target.conditions | {"the ceiling's training": _hash(training.model_dump())},
        tags=target.tags | {"settings": training.model_dump_json()},
    )
    return CeilingCell(description, stage, training)


def _hash(*parts: object) -> str:
    return digest(*parts)[:16]
