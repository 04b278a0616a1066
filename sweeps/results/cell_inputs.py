"""Finds a stored cell's source model, data and recipe again, and checks them by their hashes."""

import tempfile
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import yaml

from coref.corpora import CATALOGUE, Corpus, Split, load_corpus
from coref.corpora.migrations import stored_split
from coref.corpora.own import locate
from coref.errors import CorpusError, ModelError, SettingsError
from coref.formats import stem
from coref.models.cards import SHIPPED
from coref.models.migrations import REPLACED
from coref.models.store import SavedModel, read_model
from coref.settings import FineTuning
from ray_jobs.cells.trained_models import trained_here
from ray_jobs.cells.user_code import code_condition, find_code
from ray_jobs.tracking.reader import StoredRun, StoredSweep
from ray_jobs.tracking.store import open_store, retry
from sweeps.results.migrations import successor, upgraded_spec
from sweeps.results.plans import CHOICES, choices_hash

SPEC_FILE = "spec.yaml"
CAPS = ("pool_words", "pool_documents", "evaluation_documents")


def launched_spec(sweep: StoredSweep) -> dict[str, Any]:
    """The stored spec of the last launch that computed anything. Empty if there is none."""
    if sweep.summary is None:
        return {}
    client, run_id = open_store(), sweep.summary.run_id
    if not any(file.path == SPEC_FILE for file in retry(lambda: client.list_artifacts(run_id))):
        return {}
    with tempfile.TemporaryDirectory() as folder:
        path = retry(lambda: client.download_artifacts(run_id, SPEC_FILE, folder))
        return upgraded_spec(yaml.safe_load(Path(path).read_bytes()))


def launched_corpora(spec: Mapping[str, Any]) -> dict[str, str]:
    """A stored spec's corpora that are still in place, by the names that each domain may have."""
    corpora: dict[str, str] = {}
    for given in spec.get("domains", ()):
        corpus = given["corpus"]
        if located := (Path(corpus), "") if corpus in CATALOGUE else locate(corpus):
            path, selector = located
            names = [f"{n}{end}" for n in (path.name, stem(path)) for end in ("", f"-{selector}")]
            corpora |= dict.fromkeys([given["name"]] if given.get("name") else names, corpus)
    return corpora


def source_of(run: StoredRun, given: str | None, elsewhere: Sequence[str] = ()) -> SavedModel:
    """The source model that a run started from. Raises `ModelError` if it is not found.

    It is `given`, or else is looked for among the shipped models and then `elsewhere`. Only its
    fingerprint counts, since a name such as `default` may now mean another model.
    """
    wanted = run.params["model_hash"]
    if not given and (trained := trained_here(wanted)):
        return trained
    if given and (model := read_model(given)).fingerprint == wanted:
        return model
    if wanted in REPLACED and given in (None, run.tags["model"], REPLACED[wanted]):
        return successor(REPLACED[wanted])
    for name in [*SHIPPED, *elsewhere] if given in (None, run.tags["model"]) else []:
        with suppress(ModelError):
            if (model := read_model(name)).fingerprint == wanted:
                return model
    raise ModelError(
        f"the cell started from the model {run.tags['model']} with the hash {wanted}; "
        "give that very file with --model"
    )


def chosen_source(run: StoredRun, name: str) -> SavedModel:
    """The named one of the shipped models that the run chose among, if those are unchanged."""
    choices = {each: read_model(each) for each in run.tags[CHOICES].split()}
    if choices_hash(choices) != run.params["model_hash"] and name in REPLACED.values():
        return successor(name)
    return choices[name]


def check_recipe(run: StoredRun, recipe: FineTuning) -> None:
    """Make a user's recipe importable from the working folder, if it is the code that ran.

    Raises `SettingsError` if it is missing or has changed.
    """
    wanted = run.conditions.get(code_condition(recipe.method))
    if wanted is None:
        return
    code = find_code(recipe.method.partition(":")[0], [Path.cwd()])
    if code is None or code.short_hash != wanted:
        raise SettingsError(
            f"the cell was fine-tuned by {recipe.method}, whose source "
            f"{'has changed' if code else 'is not here'}; run this where it is as it was"
        )
    code.install()


def corpus_of(run: StoredRun, given: str | None) -> Corpus:
    """Load the run's corpus from the path `given`, or else from the catalogue."""
    domain = run.params["domain"]
    if not given and domain not in CATALOGUE:
        raise CorpusError(f"{domain} is a corpus of your own; give its path (see --help)")
    reading = {key: run.tags[key] for key in ("format", "language") if key in run.tags}
    return load_corpus(given or domain, None, **reading)


def split_of(run: StoredRun, corpus: Corpus) -> Split:
    """The very split that the run had, under whichever rules it was made."""
    return stored_split(
        corpus,
        int(run.params["seed"]),
        "dev" if run.params["evaluate_on"] == "dev" else "test",
        fingerprint=run.params["split_hash"],
        **{key: int(run.params[key]) for key in CAPS if key in run.params},
    )
