"""The model of a finished cell, made again from its recorded labels."""

import logging
from dataclasses import replace
from pathlib import Path

from coref.corpora import CATALOGUE, Split, load_corpus
from coref.errors import CorpusError, ModelError, SettingsError
from coref.models.store import SHIPPED, Origin, SavedModel, read_model, save_model
from coref.settings import TrialSettings
from ray_jobs.active_cells import TRIAL, cycle_records
from ray_jobs.tracking.reader import StoredRun, read_steps, read_sweep
from ray_jobs.tracking.store import open_store
from ray_jobs.trained_sources import trained_here

logger = logging.getLogger(__name__)


def rebuild_cell(
    sweep: str,
    cell: str,
    cycle: int | None,
    corpus: str | None,
    model: str | None,
    device: str,
    output: Path,
) -> None:
    """`corpus` and `model` say where the cell's inputs are. Their hashes must be the cell's."""
    run = _find(sweep, cell)
    records = cycle_records(read_steps(open_store(), run))
    cycle = len(records) - 1 if cycle is None else cycle
    if not 0 <= cycle < len(records):
        raise SettingsError(f"{run.name} has recorded {len(records)} cycles from 0, not {cycle}")
    settings = TrialSettings.model_validate_json(run.tags["settings"])
    source = _source(run, model)
    split, trained_on = _split(run, corpus, settings.seed)

    import torch

    from coref.active.simulation import Simulation

    torch.set_num_threads(1)  # As in the sweep, since the thread count changes rounding.
    rebuilt = Simulation(source.load(device), split).rebuild(settings, records[: cycle + 1])
    origin = Origin(
        trained_on=trained_on, data=split.fingerprint, seed=settings.seed, parent=source.fingerprint
    )
    save_model(rebuilt, output, origin)
    logger.info("rebuilt cycle %d of %s from %d labels", cycle, run.name, records[cycle].spans)


def _find(sweep: str, cell: str) -> StoredRun:
    stored = read_sweep(sweep)
    current = [run for run in stored.runs if run.kind == TRIAL]
    by_id = [run for run in stored.every_run.values() if run.kind == TRIAL and run.run_id == cell]
    found = by_id or [run for run in current if run.name == " ".join(cell.split())]
    if not found:
        example = f", such as {current[0].name!r}" if current else ""
        raise SettingsError(f"{sweep} has no trial {cell!r}; give a run's id or its name{example}")
    return found[0]


def _source(run: StoredRun, given: str | None) -> SavedModel:
    wanted = run.params["model_hash"]
    if not given and (trained := trained_here(wanted)):
        return trained
    for name in [given] if given else SHIPPED:
        if (model := read_model(name)).fingerprint == wanted:
            return model
    raise ModelError(
        f"the cell started from the model {run.tags['model']} with the hash {wanted}; "
        "give that very file with --model"
    )


def _split(run: StoredRun, given: str | None, seed: int) -> tuple[Split, str]:
    """The cell's split, and the name under which its corpus may be stored."""
    domain = run.params["domain"]
    if not given and domain not in CATALOGUE:
        raise CorpusError(f"{domain} is a corpus of your own; give its path as the first argument")
    corpus = load_corpus(given or domain)
    words, documents, scored = (
        int(run.params[key]) if key in run.params else None
        for key in ("pool_words", "pool_documents", "evaluation_documents")
    )
    on_dev = run.params["evaluate_on"] == "dev"
    split = corpus.split(seed, "dev" if on_dev else "test", words, documents).scored_on(
        scored, seed
    )
    for singletons in (True, False):  # A spec may have overridden the corpus's own rule.
        if (ruled := replace(split, singletons=singletons)).fingerprint == run.params["split_hash"]:
            return ruled, "private" if corpus.private else corpus.name
    raise CorpusError(f"{given or domain} is not the data that the cell ran on, or has changed")
