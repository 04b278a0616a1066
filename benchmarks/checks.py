"""Checks of a source model on GAP, WinoBias, the written texts, and any pairs of mentions.

python -m benchmarks.checks [--model NAME] [--every N] [--pairs FILE]
"""

import json
from argparse import ArgumentParser
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from coref.corpora import CATALOGUE
from coref.document import Cluster, Span
from coref.english import SUBJECT_FORM
from coref.formats import RawText, tokenise
from coref.formats.annotated.gap import GapExample
from coref.metrics import count, f1_scores
from coref.models.model import Model
from coref.models.store import read_model
from coref.threads import use_one_thread
from coref.training.sources.written import read_folder


def gap_f1(model: Model, every: int = 1) -> float:
    """F1 of the decisions on pairs of a pronoun and a name, on the validation file."""
    documents = CATALOGUE["gap"].load().sides(seed=0).test[::every]
    counts: Counter[tuple[bool, bool]] = Counter()
    for document, clusters in zip(documents, model.predict(documents), strict=True):
        question = document.original
        assert isinstance(question, GapExample)
        for name, answer in zip(question.names, question.answers, strict=True):
            counts[are_linked(clusters, question.pronoun, name), answer] += 1
    right = 2 * counts[True, True]
    return right / (right + counts[True, False] + counts[False, True])


def winobias(model: Model, every: int = 1) -> dict[str, float]:
    """The share of pronouns that join the right person, with the stereotype and against it."""
    corpus, shares = CATALOGUE["winobias"].load(), {"stereotypical": [], "anti": []}
    documents = corpus.documents[::every]
    for document, clusters in zip(documents, model.predict(documents), strict=True):
        for cluster in document.clusters[:1]:
            pronouns = [span for span in cluster if document.words[span[0]].lower() in SUBJECT_FORM]
            person = next(span for span in cluster if span not in pronouns)
            side = "anti" if "not_stereotype" in document.id else "stereotypical"
            shares[side] += [are_linked(clusters, person, pronoun) for pronoun in pronouns[:1]]
    return {side: float(np.mean(right)) for side, right in shares.items()}


def are_linked(clusters: Sequence[Cluster], one: Span, other: Span) -> bool:
    """Each span stands for the mention that is most like it, of those that overlap it."""

    def entity(span: Span) -> int | None:
        likeness = [
            ((min(b, span[1]) - max(a, span[0]) + 1) / (max(b, span[1]) - min(a, span[0]) + 1), n)
            for n, cluster in enumerate(clusters)
            for a, b in cluster
        ]
        share, number = max(likeness, default=(0, None))
        return number if share > 0 else None

    return entity(one) is not None and entity(one) == entity(other)


def pair_checks(model: Model, path: Path) -> Iterator[tuple[str, bool, RawText, Sequence[Cluster]]]:
    """Each line's kind, whether the model passes it, its text and the model's clusters.

    A line of the JSON Lines file has `kind`, `text`, and pairs of character ranges in `same` and
    `apart`. A range must be a mention exactly, but for a possessive ending.
    """
    lines = [json.loads(line) for line in path.read_text().splitlines()]
    texts = [tokenise("", line["text"]) for line in lines]
    for line, text, clusters in zip(lines, texts, model.predict(texts), strict=True):
        entity = {text.stretch(s): n for n, cluster in enumerate(clusters) for s in cluster}
        entity |= {(a, b - 2): n for (a, b), n in entity.items() if text.source[b - 2 : b] == "'s"}
        same, apart = (
            [entity.get(tuple(one), -1) == entity.get(tuple(other), -2) for one, other in line[key]]
            for key in ("same", "apart")
        )
        yield line["kind"], all(same) and not any(apart), text, clusters


def written_f1(model: Model) -> dict[str, float]:
    """On the written texts that are set aside: the short everyday ones, and the others."""
    dev, counts = read_folder(Path("data/written"))[1], {"documents": 0, "everyday": 0}
    for document, clusters in zip(dev, model.predict(dev), strict=True):
        kind = "everyday" if document.id.startswith("everyday/") else "documents"
        counts[kind] += count(document.clusters, clusters)
    return {kind: float(f1_scores(own)["f1"]) for kind, own in counts.items()}


def main() -> None:
    parser = ArgumentParser()
    parser.add_argument("--model", default="general")
    parser.add_argument("--every", type=int, default=1, help="take one in N of GAP and WinoBias")
    parser.add_argument("--pairs", type=Path, help="a file for `pair_checks`")
    given = parser.parse_args()
    use_one_thread()
    model = read_model(given.model).with_features(quick=True).load()
    found = {f"Written, {kind}": f1 for kind, f1 in written_f1(model).items()}
    found["GAP"] = gap_f1(model, given.every)
    found |= {f"WinoBias, {side}": share for side, share in winobias(model, given.every).items()}
    print("\n".join(f"{name}: {100 * score:.1f}" for name, score in found.items()))
    if given.pairs:
        results = [(kind, passed) for kind, passed, *_ in pair_checks(model, given.pairs)]
        failed = Counter(kind for kind, passed in results if not passed)
        print(f"Pairs: {len(results) - failed.total()} of {len(results)}. Failed: {dict(failed)}")


if __name__ == "__main__":
    main()
