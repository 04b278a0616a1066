"""From a finished sweep to evidence that the recommender can use."""

import json
import logging
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from analysis.errors import EvidenceError
from analysis.recommender.files import (
    ONLINE_COLUMNS,
    TRIAL_COLUMNS,
    Entities,
    EvidenceFile,
    KnownDomain,
    SourceModel,
    columns_of,
    texts_hash,
)
from analysis.recommender.profile import profile
from coref.corpora import CATALOGUE
from coref.formats.input_file import stem
from coref.settings import TrialSettings
from coref.storage import digest
from coref.threads import use_one_thread
from ray_jobs.cells.active import TRIAL
from ray_jobs.tracking.layout import CONDITIONS
from ray_jobs.tracking.reader import StoredRun, read_sweep
from sweeps.results.cell_inputs import launched_spec, source_of, split_of
from sweeps.results.tables import active_table, online_table

logger = logging.getLogger(__name__)

PROFILE_EFFORT = 4
_CAPS = ("pool_words", "pool_documents", "evaluation_documents")


def evidence_of(
    name: str,
    paths: Mapping[str, str],
    model: str | None,
    entities: Entities | None,
    known: Sequence[EvidenceFile] = (),
) -> EvidenceFile:
    """`paths` and `model` say where inputs are that have moved since the sweep last ran.

    `known` files lend their profiles of the same texts under the same model.
    """
    sweep = read_sweep(name)
    runs = [run for run in sweep.runs if run.kind == TRIAL and run.is_finished]
    if not runs:
        raise EvidenceError(f"{name} has no finished active-learning trial")
    done, planned = sweep.progress
    if done < planned:
        logger.warning("%s is partial: %d of its %d cells are done", name, done, planned)
    firsts = {run.params["domain"]: run for run in runs}
    if unknown := paths.keys() - firsts.keys():
        raise EvidenceError(f"{name} has no domain {min(unknown)}, only {', '.join(firsts)}")
    spec = launched_spec(sweep)
    launched = {
        name: given["corpus"]
        for given in spec.get("domains", ())
        for path in [Path(given["corpus"])]
        for name in ([given["name"]] if given.get("name") else [path.name, stem(path)])
    }
    saved = source_of(runs[0], model, spec.get("model"))
    profiles = {
        domain.texts: domain.profile
        for file in known
        if file.model.hash == saved.fingerprint
        for domain in file.domains.values()
    }

    use_one_thread()
    source, domains = saved.load(), {}
    for domain, run in firsts.items():
        corpus, split = split_of(run, paths.get(domain) or launched.get(domain))
        texts = texts_hash(corpus.documents)
        entry = None if corpus.private else CATALOGUE[corpus.name]
        pool_words = sum(len(document.words) for document in split.pool)
        mentions = sum(len(cluster) for document in split.pool for cluster in document.clusters)
        found = profiles.get(texts) or profile(source, corpus.documents, PROFILE_EFFORT)
        domains[domain] = KnownDomain(
            corpus=getattr(entry, "folder", domain),
            data=digest(*(run.params.get(key) for key in ("data_hash", "evaluate_on", *_CAPS))),
            texts=texts,
            singletons=split.singletons,
            entities=entry.entities if entry else entities,
            mentions_per_word=round(max(mentions / pool_words, 1e-3), 4),
            pool_words=pool_words,
            profile=found,
        )
    trials = active_table(sweep).assign(budget=int(runs[0].params["budget"]))
    encoder = saved.settings.encoder
    return EvidenceFile(
        sweep=name,
        spec=_grid(runs[0], trials),
        model=SourceModel(
            hash=runs[0].params["model_hash"], encoder=encoder.name, train_mask=encoder.mask
        ),
        method=_method(runs[0]),
        domains=domains,
        trials=columns_of(trials, TRIAL_COLUMNS),
        online=columns_of(online_table(sweep), ONLINE_COLUMNS),
    )


def _method(run: StoredRun) -> dict[str, Any]:
    settings = TrialSettings.model_validate_json(run.tags["settings"])
    version = json.loads(run.tags[CONDITIONS])["the method's version"]
    kept = {"fine_tuning", "document_rule", "annotator_error"}
    return {
        "version": version,
        **settings.model_dump(mode="json", include=kept, exclude_defaults=True),
    }


def _grid(run: StoredRun, trials: pd.DataFrame) -> dict[str, Any]:
    """The spec of what has finished, which several launches may have added to. It has no path."""
    columns = {"domains": "domain", "strategies": "strategy", "k": "k", "m": "m", "seeds": "seed"}
    method = _method(run)
    del method["version"]
    return {
        **{key: trials[column].unique().tolist() for key, column in columns.items()},
        **{key: int(run.params[key]) for key in _CAPS if key in run.params},
        "spans": int(run.params["budget"]),
        "evaluate_on": run.params["evaluate_on"],
        "train_mask": run.tags["train_mask"],
        **method,
    }
