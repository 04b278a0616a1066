"""ICoref's masking and rollback tables over several seeds, with no Ray. docs/online.md has them.

    python -m benchmarks.online.tables FOLDER --domain litbank friends
    python -m benchmarks.online.tables FOLDER --model minilm --train-encoder

A seed draws the pool and orders the training. The scored documents are the same for all seeds,
where the corpus has a test set of its own.
"""

import argparse
from functools import cache, partial
from pathlib import Path

from benchmarks.small_source import kept, points, small_source
from coref.corpora import load_corpus
from coref.models.model import Model
from coref.models.store import read_model
from coref.online.evaluation import evaluate
from coref.settings import Mask, OnlineSettings, TrainingSettings
from coref.threads import use_one_thread
from coref.training.supervised import train_on_split

Scores = dict[str, dict[str, float]]


@cache
def source(folder: Path, name: str, mask: Mask) -> Model:
    model = small_source(folder, 40_000) if name == "minilm" else read_model(name).load()
    return model.with_mask(mask)


def one_seed(size: argparse.Namespace, domain: str, seed: int) -> Scores:
    split = load_corpus(domain).split(seed, pool_words=size.pool_words)
    split = split.scored_on(size.documents, 0)
    layers = "all" if size.train_encoder else 0
    training = TrainingSettings(
        epochs=size.epochs, encoder_layers=layers, encoder_learning_rate=1e-4
    )
    runs: dict[Mask, dict[str, OnlineSettings]] = {
        "full": {f"full/{m}": OnlineSettings(system="offline", mask=m) for m in ("full", "masked")},
        "masked": {
            "masked/masked": OnlineSettings(system="offline"),
            **{str(r): OnlineSettings(rollback=r) for r in size.rollback},
        },
    }
    scores = {}
    for mask, systems in runs.items():
        model = train_on_split(source(size.folder, size.model, mask), split, training, seed)
        frozen = cache(model.with_mask)
        for name, settings in systems.items():
            found = evaluate(frozen(settings.mask), split.evaluation, split.singletons, settings)
            scores[name] = found.metrics
    return scores


def masking_row(domain: str, seeds: list[Scores]) -> list[str]:
    full, *others = (
        [seed[masks]["final_f1"] for seed in seeds]
        for masks in ("full/full", "full/masked", "masked/masked")
    )
    changes = ([b - a for a, b in zip(full, other, strict=True)] for other in others)
    return [domain, points(full), *map(points, changes)]


def rollback_row(domain: str, seeds: list[Scores], rollback: int) -> list[str]:
    runs = [seed[str(rollback)] for seed in seeds]
    cells = [points([run[name] for run in runs]) for name in ("final_f1", "running_f1")]
    if rollback < 2:
        return [domain, str(rollback), *cells, "", ""]
    gain = [seed[str(rollback)]["final_f1"] - seed["0"]["final_f1"] for seed in seeds]
    edits = sum(run["edits"] for run in runs)
    shares = (
        sum(run["edits"] * run.get(f"edits_{name}", 0) for run in runs) / max(edits, 1)
        for name in ("fixed", "broken")
    )
    return [domain, str(rollback), *cells, points(gain), ", ".join(f"{s:.0%}" for s in shares)]


def show(columns: list[str], rows: list[list[str]]) -> None:
    for row in (columns, ["---"] * len(columns), *rows):
        print(f"| {' | '.join(row)} |")
    print()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--domain", nargs="+", default=["friends"])
    parser.add_argument("--model", default="general", help="a name, a file, or minilm")
    parser.add_argument("--train-encoder", action="store_true", help="every layer, at 1e-4")
    parser.add_argument("--rollback", type=int, nargs="+", default=[5])
    for name, default in {"pool-words": 8000, "documents": 30, "epochs": 4, "seeds": 3}.items():
        parser.add_argument(f"--{name}", type=int, default=default)
    size = parser.parse_args()
    size.rollback = sorted({0, *size.rollback})
    use_one_thread()
    key = {k: value for k, value in vars(size).items() if k not in ("folder", "seeds", "domain")}
    results = {
        domain: [
            kept(size.folder, [key, domain, seed], partial(one_seed, size, domain, seed))
            for seed in range(size.seeds)
        ]
        for domain in size.domain
    }
    show(
        ["Domain", "full/full", "Change under full/masked", "Under masked/masked"],
        [masking_row(*each) for each in results.items()],
    )
    show(
        ["Domain", "r", "Final F1", "Running F1", "Gain in final F1", "Edits that fix, and break"],
        [rollback_row(*each, r) for each in results.items() for r in size.rollback],
    )


if __name__ == "__main__":
    main()
