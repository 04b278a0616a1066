"""Fits the weights of `coref.models.confidence` on some dev data, and checks them on other.

python -m benchmarks.confidence
"""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, log_expit

from coref.corpora import load_corpus
from coref.corpora.division import cap
from coref.document import Document, reading_key
from coref.models.confidence import WEIGHTS, signals
from coref.models.store import read_model
from coref.threads import use_one_thread
from coref.training.sources.written import read_folder

FITTED = {"gum-source": "general", "litbank": "general-people-places"}
CHECKED = {
    "written": "general",
    "gum-voyage": "general",
    "ontogum": "general-ontonotes-rules",
    "codi-persuasion": "general",
    "friends": "general-characters",
    "stm": "general",
}
WORDS = 12_000


def dev_documents(corpus: str) -> Sequence[Document]:
    if corpus == "written":
        return read_folder(Path("data/written"))[1]
    return cap(load_corpus(corpus).split(0, "dev").evaluation, WORDS, None, 0)


def outcomes(corpus: str, name: str) -> Iterator[tuple[float, ...]]:
    """For each predicted mention: whether it is linked, whether that is right, and its signals."""
    model = read_model(name).with_features(quick=True).load().requires_grad_(False)
    for document in dev_documents(corpus):
        entity = {s: min(c, key=reading_key) for c in document.clusters for s in c}
        links, memory = [], model.linker.start(1)
        for words in model.blocks(document.text):
            found, memory = model.link_block(words, memory)
            links += found
        for link in links:
            is_linked = link.antecedent >= 0
            wanted = entity.get(links[link.antecedent].span, ()) if is_linked else link.span
            yield is_linked, entity.get(link.span) == wanted, *signals(link, links)


def fitted(rows: np.ndarray) -> tuple[float, ...]:
    signed = rows[:, 2:] * (2 * rows[:, 1:2] - 1)
    best = minimize(lambda w: -log_expit(signed @ w).sum() + w @ w / 2, np.zeros(signed.shape[1]))
    return tuple(best.x.round(2).tolist())


def main() -> None:
    use_one_thread()
    rows = {c: np.array(list(outcomes(c, name))) for c, name in (FITTED | CHECKED).items()}
    joined = np.concatenate([rows[corpus] for corpus in FITTED])
    print({kind: fitted(joined[joined[:, 0] == (kind == "linked")]) for kind in WEIGHTS})
    print("\n| Corpus | Links | Right | Mean confidence | At 0.9 or more | Right of those |")
    print("|---" * 6 + "|")
    for corpus, own in rows.items():
        linked = own[own[:, 0] == 1]
        right, sure = linked[:, 1], expit(linked[:, 2:] @ WEIGHTS["linked"])
        shares = right.mean(), sure.mean(), (sure >= 0.9).mean(), right[sure >= 0.9].mean()
        print(f"| `{corpus}` | {len(right):,} | {' | '.join(f'{s:.0%}' for s in shares)} |")


if __name__ == "__main__":
    main()
