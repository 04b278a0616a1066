"""`corefsweep score`: CoNLL scores of a response against a key."""

import json
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from coref.corpora.pairing import read_pairs
from sweeps.cli.flags.inputs import Language

_TITLES = {"muc": "MUC", "bcubed": "B-cubed", "ceafe": "CEAF-e", "mention": "Mentions"}


def score(
    key: str,
    response: Path,
    /,
    *,
    no_singletons: bool = False,
    format: str | None = None,
    key_format: str | None = None,
    language: Language = None,
    as_json: Annotated[bool, Parameter(name="--json")] = False,
) -> None:
    """Score a system's clusters against gold ones, as the official CoNLL scorer does.

    Parameters
    ----------
    key
        The gold file or folder, in any corpus format, or a catalogue name.
    response
        The system's file or folder, in any corpus format.
    no_singletons
        Drop clusters of one mention from both sides, as OntoNotes results do.
    format
        The response's format, and the key's if that is not recognised. By default each file is
        known by what it holds.
    key_format
        The key's format.
    as_json
        Print one JSON object, with scores from 0 to 1.
    """
    from coref.metrics import METRICS, count, f1_scores, precision_recall_f1

    pairs = read_pairs(key, response, format, key_format, language)
    counts = sum(
        count(truth.clusters, guess.clusters if guess else (), singletons=not no_singletons)
        for truth, guess in pairs
    )
    scores = {
        metric: dict(zip(("precision", "recall", "f1"), map(float, values), strict=True))
        for metric, *values in zip(METRICS, *precision_recall_f1(counts), strict=True)
    }
    conll_f1 = float(f1_scores(counts)["f1"])
    if as_json:
        print(json.dumps({**scores, "conll_f1": conll_f1}))
        return
    print(f"{'':<8}{'Precision':>11}{'Recall':>11}{'F1':>11}")
    for metric, values in scores.items():
        print(f"{_TITLES[metric]:<8}" + "".join(f"{100 * one:>11.2f}" for one in values.values()))
    print(f"{'CoNLL':<8}{100 * conll_f1:>33.2f}")
