"""Scores each shipped model on the dev data of the corpora that follow its guidelines.

python -m benchmarks.sources    rewrites the scores of the models' cards
"""

import json

import numpy as np

from coref.active.evaluator import Evaluator
from coref.corpora import load_corpus
from coref.models.cards import CARDS, FOLDER
from coref.models.store import read_model
from coref.threads import use_one_thread

CORPORA = {
    "all-entities": ("gum-source", "gum-voyage"),
    "ontonotes-rules": ("ontogum",),
    "people-places": ("litbank",),
    "characters": ("friends",),
}
METRICS = ("f1", "muc_f1", "mention_f1", "f1_without_singletons")


def scored(name: str, corpus_name: str) -> dict[str, float]:
    """Where the seed draws the dev set, this is the mean of five."""
    model, corpus = read_model(name).load(), load_corpus(corpus_name)
    rows = []
    for documents in dict.fromkeys(corpus.split(seed, "dev").evaluation for seed in range(5)):
        evaluator = Evaluator(documents, corpus.singletons)
        rows.append(evaluator.score(model.predict(evaluator.texts)).scores)
    return {metric: round(float(np.mean([row[metric] for row in rows])), 4) for metric in METRICS}


if __name__ == "__main__":
    use_one_thread()
    scores = {
        name: {corpus: scored(name, corpus) for corpus in CORPORA[card.guidelines.name]}
        for name, card in CARDS.items()
    }
    (FOLDER / "scores.json").write_text(json.dumps(scores, indent=1) + "\n")
