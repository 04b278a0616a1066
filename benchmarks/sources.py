"""Scores each shipped model on the dev data of the corpora that follow its guidelines, and on
GAP and WinoBias.

python -m benchmarks.sources [MODEL...]    rewrites the scores of the models' cards
"""

import json
import sys

import numpy as np

from benchmarks.checks import gap_f1, winobias
from coref.active.evaluator import Evaluator
from coref.corpora import load_corpus
from coref.models.cards import CARDS, FOLDER, MULTILINGUAL, scores
from coref.models.model import Model
from coref.models.store import read_model
from coref.threads import use_one_thread

CORPORA = {
    "all-entities": ("gum-source", "gum-voyage"),
    "ontonotes-rules": ("ontogum",),
    "people-places": ("litbank",),
    "characters": ("friends",),
}
MULTILINGUAL_CORPORA = ("gum-source", "potsdam")
"""It learned from the dev data of its Dutch and French corpora, and never saw German."""
METRICS = ("f1", "muc_f1", "mention_f1", "f1_without_singletons")


def scored(model: Model, corpus_name: str) -> dict[str, float]:
    """Where the seed draws the dev set, this is the mean of five."""
    corpus, rows = load_corpus(corpus_name), []
    for documents in dict.fromkeys(corpus.split(seed, "dev").evaluation for seed in range(5)):
        evaluator = Evaluator(documents, corpus.singletons)
        rows.append(evaluator.evaluate(model).scores)
    return {metric: round(float(np.mean([row[metric] for row in rows])), 4) for metric in METRICS}


def card_scores(name: str) -> dict[str, dict[str, float]]:
    corpora = MULTILINGUAL_CORPORA if name == MULTILINGUAL else CORPORA[CARDS[name].guidelines.name]
    model = read_model(name).load()
    return {corpus: scored(model, corpus) for corpus in corpora} | {
        "gap": {"f1": round(gap_f1(model), 4)},
        "winobias": {side: round(share, 4) for side, share in winobias(model).items()},
    }


if __name__ == "__main__":
    use_one_thread()
    measured = scores() | {name: card_scores(name) for name in sys.argv[1:] or CARDS}
    listed = {name: measured[name] for name in CARDS}
    (FOLDER / "scores.json").write_text(json.dumps(listed, indent=1) + "\n")
