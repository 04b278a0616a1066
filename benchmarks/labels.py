"""What labels buy on the three development domains: five seeds, and pools of 40,000 words.

python -m benchmarks.labels FOLDER [TABLE ...]    trials are kept in FOLDER, and not run again
"""

import sys
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path

import numpy as np
from scipy import stats

from benchmarks.trials import DOMAINS, HEAD, SEEDS, Trials
from coref.active.strategies import STRATEGIES, question_of
from coref.settings import FineTuning
from coref.threads import use_one_thread

Measure = Callable[[str, int], Sequence[float]]
"""From a domain and a seed to fractions."""
Row = tuple[str, Measure]

WITH_LINKS = ("f1", "muc_f1", "f1_without_singletons")
BEST = {"strategy": "passages", "k": 100, "m": None}
"""The best mean on dev at 300 labels."""


def final(
    trials: Trials, metrics: Sequence[str] = ("f1",), cycle: int = -1, **plan: object
) -> Measure:
    def measure(domain: str, seed: int) -> list[float]:
        records = trials.records(domain, seed, **plan)
        return [records[min(cycle, len(records) - 1)].evaluation.scores[m] for m in metrics]

    return measure


def headline(trials: Trials) -> Iterator[Row]:
    """F1 / MUC / F1 without singletons."""
    scores = partial(final, trials, WITH_LINKS)
    released = partial(scores, source="ontogum-icoref", recipe=FineTuning(), strategy="ment-ent")
    yield "`ontogum-icoref`, no labels", released(cycle=0)
    yield "`ontogum-icoref`, `adapt`, 300 spans by `ment-ent`", released()
    yield "The source for the guidelines, no labels", scores(cycle=0, **BEST)
    yield f"The same, `head`, 300 labels by `{BEST['strategy']}`", scores(**BEST)


def test(trials: Trials) -> Iterator[Row]:
    return headline(Trials(trials.folder, on_test=True))


def strategies(trials: Trials) -> Iterator[Row]:
    """F1 at 300 labels by `head`; for span strategies, / by `adapt`."""
    for strategy in (*STRATEGIES, "ment-ent(correct=true)"):
        recipes = [HEAD] if question_of(strategy).by_passage else [HEAD, FineTuning()]
        parts = [final(trials, recipe=r, strategy=strategy, k=100, m=None) for r in recipes]
        yield f"`{strategy}`", partial(_side_by_side, parts)


def auto(trials: Trials) -> Iterator[Row]:
    for strategy in ("random-passages", "ment-ent"):
        yield f"`{strategy}`", final(trials, source="auto", strategy=strategy, k=100, m=None)


def budgets(trials: Trials) -> Iterator[Row]:
    """F1 at 0 / 100 / 300 / 1,000 / 2,000 / 3,000 labels, or where the pool ends."""
    for strategy in ("whole-doc", "random-passages", "ment-ent", "joint-ent"):
        at = partial(final, trials, strategy=strategy, m=None)
        parts = [at(cycle=c, k=100) for c in (0, 1, 3)]
        parts += [at(cycle=c, k=1000, spans=3000) for c in (1, 2, 3)]
        yield f"`{strategy}`", partial(_side_by_side, parts)


def ceilings(trials: Trials) -> Iterator[Row]:
    yield "The ceiling", lambda domain, seed: [trials.ceiling(domain, seed)["f1"]]


def links(trials: Trials) -> Iterator[Row]:
    """The gain from 1,000 labels, with the mention scorer left as it was."""
    recipe = FineTuning(method="head", mention_freedom=0)
    for strategy in ("whole-doc", "random-passages"):
        at = partial(final, trials, recipe=recipe, strategy=strategy, k=1000, spans=1000, m=None)
        yield f"`{strategy}`", partial(_difference, at(), at(cycle=0))


def hours(trials: Trials) -> Iterator[Row]:
    """F1 after 1.5 annotator hours."""
    at = partial(final, trials, k=100, m=None, hours=1.5)
    for strategy in ("whole-doc", "random-passages", "passages", "mentions-only", "ment-ent"):
        yield f"`{strategy}`", at(strategy=strategy)
    chosen, drawn = at(strategy="passages"), at(strategy="random-passages")
    yield "`passages` less `random-passages`", partial(_difference, chosen, drawn)


def _side_by_side(parts: Sequence[Measure], domain: str, seed: int) -> list[float]:
    return [value for part in parts for value in part(domain, seed)]


def _difference(one: Measure, other: Measure, domain: str, seed: int) -> list[float]:
    return np.subtract(one(domain, seed), other(domain, seed)).tolist()


def _cell(by_seed: np.ndarray) -> str:
    """A lone figure gets the half-width of its 95% interval over seeds."""
    means = " / ".join(f"{mean:z.1f}" for mean in by_seed.mean(0))
    half = stats.t.ppf(0.975, len(by_seed) - 1) * stats.sem(by_seed[:, 0])
    return means if by_seed.shape[1] > 1 else f"{means} ± {half:.1f}"


TABLES = {
    f.__name__: f for f in (headline, strategies, auto, hours, budgets, ceilings, links, test)
}


def main(folder: str, *names: str) -> None:
    use_one_thread()
    for name in names or TABLES:
        rows = list(TABLES[name](Trials(Path(folder))))
        # Domain by domain, so that the rows share each seed's simulation.
        values = [[[m(domain, seed) for seed in SEEDS] for _, m in rows] for domain in DOMAINS]
        print(f"\n| {name} | {' | '.join(DOMAINS)} | Mean |\n{'|---' * (len(DOMAINS) + 2)}|")
        for (label, _), *by_domain in zip(rows, *values, strict=True):
            points = 100 * np.array(by_domain)
            cells = [*map(_cell, points), _cell(points.mean(0))]
            print(f"| {label} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
