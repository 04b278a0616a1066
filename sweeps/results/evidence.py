"""From a finished sweep to evidence that the recommender can use."""

import logging
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from analysis.axes import (
    OPTIONAL_AXES,
    Plan,
    varying_axes,
)
from analysis.axes import TRIAL as TRIAL_KEY
from analysis.errors import EvidenceError
from analysis.recommender.files import (
    ONLINE_COLUMNS,
    OPTIONAL_COLUMNS,
    TRIAL_COLUMNS,
    Entities,
    EvidenceFile,
    KnownDomain,
    SourceModel,
    columns_of,
    evidence_path,
    evidence_paths,
    read_evidence,
)
from analysis.recommender.migrations import released_model
from coref.formats.input_file import stem
from coref.models.cards import AUTO, CARDS, GENERAL
from coref.models.store import SavedModel, read_model
from ray_jobs.cells.active import TRIAL
from ray_jobs.tracking.reader import StoredRun, read_sweep
from sweeps.results.cell_inputs import CAPS, chosen_source, launched_spec, source_of
from sweeps.results.known_domains import known_domain
from sweeps.results.plans import CHOICES, plan_of, settings_of
from sweeps.results.tables import active_table, online_table

logger = logging.getLogger(__name__)

_UNPOOLED = OPTIONAL_AXES


def evidence_of(
    name: str,
    paths: Mapping[str, str],
    model: str | None,
    entities: Entities | None,
    known: Sequence[EvidenceFile] = (),
) -> list[EvidenceFile]:
    """A sweep's evidence: a file for each source model, recipe and annotator error.

    `paths` and `model` say where inputs are that have moved since the sweep last ran. `known`
    files lend what they know of the same texts.
    """
    sweep = read_sweep(name)
    groups: defaultdict[tuple[Any, ...], list[StoredRun]] = defaultdict(list)
    plans: dict[tuple[Any, ...], Plan] = {}
    for run in sweep.runs:
        if run.kind == TRIAL and run.is_finished:
            plan = plan_of(run, sweep)
            if CHOICES in run.tags and plan.model != AUTO:
                plan = plan._replace(model=run.tags[CHOICES])
            key = tuple(map(plan.on, _UNPOOLED))
            groups[key].append(run)
            plans[key] = plan
    if not groups:
        raise EvidenceError(f"{name} has no finished active-learning trial")
    swept = dict.fromkeys(run.params["domain"] for runs in groups.values() for run in runs)
    if unknown := paths.keys() - swept.keys():
        raise EvidenceError(f"{name} has no domain {min(unknown)}, only {', '.join(swept)}")
    if automatic := [key for key in groups if plans[key].model == AUTO]:
        problem = "evidence is of one source model, and trials of `auto` have several"
        if len(automatic) == len(groups):
            raise EvidenceError(f"{problem}; sweep the one that they chose")
        logger.warning("%s, so they are left out", problem)
    done, planned = sweep.progress
    if done < planned:
        logger.warning("%s is partial: %d of its %d cells are done", name, done, planned)
    axes = [axis for axis in varying_axes(plans.values()) if axis in _UNPOOLED]
    spec, active, online = launched_spec(sweep), active_table(sweep), online_table(sweep)
    for table in (active, online):
        is_named = (table["model"] != AUTO) & (table["source"] != "")
        table["model"] = table["model"].mask(is_named, table["source"])
    active = active.drop_duplicates([*TRIAL_KEY, "cycle"])
    launched = spec.get("model", [])
    models = [model, *([launched] if isinstance(launched, str) else launched)]
    files: list[EvidenceFile] = []
    for key, runs in groups.items():
        if key in automatic:
            continue
        source, saved = _source(runs[0], plans[key].model, list(filter(None, models)))
        part = f"{name} [{plans[key].label(axes)}]" if axes else name
        rows = (_rows_of(table, plans[key]) for table in (active, online))
        domains = _domains(runs, source, saved, paths, spec, entities, [*known, *files])
        files.append(_file(part, runs[0], source, domains, *rows))
    return files


def files_of(name: str, folder: Path) -> list[Path]:
    """The files in a folder that were made of this sweep."""
    own = re.compile(rf"{re.escape(name)}( \[.*\])?")
    whole = evidence_path(folder, name)  # Found by its name alone, so it may be damaged.
    return [
        p for p in evidence_paths(folder) if p == whole or own.fullmatch(read_evidence(p).sweep)
    ]


def _source(
    run: StoredRun, name: str, elsewhere: Sequence[str]
) -> tuple[SourceModel, SavedModel | None]:
    """A run's source model as evidence records it, and its weights unless they were replaced."""
    if released := released_model(run.params["model_hash"]):
        name, fingerprint = released
        encoder = read_model(name if name in CARDS else GENERAL).settings.encoder.name
        source = SourceModel(hash=fingerprint, encoder=encoder, train_mask="full", name=name)
        return source, None if source.is_replaced else read_model(name)
    saved = chosen_source(run, name) if CHOICES in run.tags else source_of(run, None, elsewhere)
    source = SourceModel(
        hash=saved.fingerprint,
        encoder=saved.settings.encoder.name,
        train_mask=saved.settings.encoder.mask,
        name=saved.shipped.name if saved.shipped else None,
    )
    return source, saved


def _rows_of(table: pd.DataFrame, plan: Plan) -> pd.DataFrame:
    fits = [table[axis.name].astype(str) == plan.params[axis.name] for axis in _UNPOOLED]
    return table[pd.concat(fits, axis="columns").all(axis="columns")]


def _domains(
    runs: Sequence[StoredRun],
    source: SourceModel,
    saved: SavedModel | None,
    paths: Mapping[str, str],
    spec: Mapping[str, Any],
    entities: Entities | None,
    known: Sequence[EvidenceFile],
) -> dict[str, KnownDomain]:
    by_domain = defaultdict(list)
    for run in runs:
        by_domain[run.params["domain"]].append(run)
    launched = {
        name: given["corpus"]
        for given in spec.get("domains", ())
        for path in [Path(given["corpus"])]
        for name in ([given["name"]] if given.get("name") else [path.name, stem(path)])
    }
    return {
        domain: known_domain(
            own, source, saved, paths.get(domain) or launched.get(domain), entities, known
        )
        for domain, own in by_domain.items()
    }


def _file(
    name: str,
    run: StoredRun,
    source: SourceModel,
    domains: dict[str, KnownDomain],
    trials: pd.DataFrame,
    online: pd.DataFrame,
) -> EvidenceFile:
    settings = settings_of(run)
    reached = trials.groupby(list(TRIAL_KEY))["spans"].transform("max")
    budget = reached if settings.hours else settings.spans
    trials = trials.assign(budget=budget, growth=settings.growth)
    optional = [name for name in OPTIONAL_COLUMNS if trials[name].any()]
    return EvidenceFile(
        sweep=name,
        spec=_grid(run, trials),
        model=source,
        method=_method(run),
        domains=domains,
        trials=columns_of(trials, [*TRIAL_COLUMNS, *optional]),
        online=columns_of(online, ONLINE_COLUMNS),
    )


def _method(run: StoredRun) -> dict[str, Any]:
    settings = settings_of(run)
    kept = {"document_rule", *(axis.name for axis in _UNPOOLED)}
    unusual = settings.model_dump(mode="json", include=kept, exclude_defaults=True)
    recipe = {"method": settings.fine_tuning.method, **unusual.get("fine_tuning", {})}
    return {"version": str(run.method), **unusual, "fine_tuning": recipe}


def _grid(run: StoredRun, trials: pd.DataFrame) -> dict[str, Any]:
    """The spec of what has finished, over all its launches. It holds no path."""
    columns = {"domains": "domain", "strategies": "strategy", "k": "k", "m": "m", "seeds": "seed"}
    method, settings = _method(run), settings_of(run)
    del method["version"]
    return {
        **{key: trials[column].unique().tolist() for key, column in columns.items()},
        **{key: int(run.params[key]) for key in CAPS if key in run.params},
        **({"hours": settings.hours} if settings.hours else {"spans": settings.spans}),
        **({"growth": settings.growth} if settings.growth else {}),
        "evaluate_on": run.params["evaluate_on"],
        "train_mask": run.tags["train_mask"],
        **method,
    }
