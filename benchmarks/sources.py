"""Scores each shipped model on the dev data of the corpora that follow its guidelines.

python -m benchmarks.sources [MODEL...]    rewrites the scores of the models' cards
"""

import json
import sys

import numpy as np

from coref.active.evaluator import Evaluator
from coref.corpora import load_corpus
from coref.models.cards import CARDS, FOLDER, MULTILINGUAL, scores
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


def scored(name: str, corpus_name: str) -> dict[str, float]:
    """Where the seed draws the dev set, this is the mean of five."""
    model, corpus = read_model(name).load(), load_corpus(corpus_name)
    rows = []
    for documents in dict.fromkeys(corpus.split(seed, "dev").evaluation for seed in range(5)):
        evaluator = Evaluator(documents, corpus.singletons)
        rows.append(evaluator.evaluate(model).scores)
    return {metric: round(float(np.mean([row[metric] for row in rows])), 4) for metric in METRICS}


def card_scores(name: str) -> dict[str, dict[str, float]]:
    corpora = MULTILINGUAL_CORPORA if name == MULTILINGUAL else CORPORA[CARDS[name].guidelines.name]
    return {corpus: scored(name, corpus) for corpus in corpora}


if __name__ == "__main__":
    use_one_thread()
    measured = scores() | {name: card_scores(name) for name in sys.argv[1:] or CARDS}
    (FOLDER / "scores.json").write_text(json.dumps(measured, indent=1) + "\n")
