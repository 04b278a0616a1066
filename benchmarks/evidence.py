"""Runs the sweeps behind the shipped evidence, and writes their files into the package.

    python -m benchmarks.evidence [SWEEP...]

It resumes, so it may be stopped at any time. With no names it runs every sweep, which takes about
seven CPU-hours, and then the online sweeps and the tables of docs/findings.md.
"""

import sys
from typing import Any

import sweeps
from analysis.recommender.files import SHIPPED
from benchmarks import findings
from benchmarks.online import talk
from coref.corpora import CATALOGUE
from sweeps.cli.advice.evidence import add

CAPS: dict[str, dict[str, int]] = {
    "stm": {},
    "scierc": {},
    "enron": {"pool_words": 17_000},
    "codi-persuasion": {"pool_words": 7_000},
    "litbank": {"evaluation_documents": 6},
    "friends": {"pool_words": 24_000, "evaluation_documents": 48},
    "gum-voyage": {},
    "craft": {"evaluation_documents": 12},
    "gicoref": {"evaluation_documents": 18},
    "mudoco": {"evaluation_documents": 300},
    "fantasycoref": {"evaluation_documents": 10},
    "reciperef": {},
    "tne-reddit": {},
    "potsdam": {},
    "gerdracor": {"evaluation_documents": 8},
    "ancor": {"evaluation_documents": 130},
    "ancora-es": {},
    "rucor": {},
    "ecmt": {},
}
"""One domain of each collection. A large test set is sampled to about 12,000 words, and a fixed
pool is capped below its size, so that each seed has a pool of its own."""

ENGLISH = [name for name in CAPS if CATALOGUE[name].language == "en"]
SPAN_STRATEGIES = [
    *("random", "random-ment", "ment-ent", "clust-ent", "cond-ent", "joint-ent", "li-clust-ent"),
    "badge",
]
SHARED = {"seeds": 3, "pool_words": 30_000, "log_models": False}
ACTIVE = SHARED | {"m": "all", "ceiling": False, "encoding": "exact"}


def domains(*names: str) -> list[dict[str, Any]]:
    return [{"corpus": name, **CAPS[name]} for name in names]


SWEEPS: dict[str, dict[str, Any]] = {
    "plans": ACTIVE
    | {
        "domains": domains(*CAPS),
        "strategies": ["passages", "random-passages", "whole-doc", "ment-ent"],
        "k": 60,
        "growth": 1,
        "hours": 8,
    },
    "span-questions": ACTIVE
    | {"domains": domains(*ENGLISH), "strategies": SPAN_STRATEGIES, "k": 150, "spans": 300},
    "encoder": ACTIVE
    | {
        "domains": domains(*ENGLISH),
        "strategies": "passages",
        "fine_tuning": "encoder",
        "k": 1000,
        "hours": 4,
    },
    "k-and-m": ACTIVE
    | {
        "domains": domains("stm", "gicoref", "tne-reddit"),
        "strategies": "ment-ent",
        "k": [50, 100],
        "m": [1, 5, "all"],
        "spans": 300,
    },
    "rollback": ACTIVE
    | {
        "domains": domains("stm", "enron", "friends"),
        "strategies": "passages",
        "k": 1000,
        "hours": 1,
        "train_mask": "masked",
        "rollback": [0, 2, 5, 10],
        "timed_documents": 3,
    },
}


def rebuild(name: str) -> None:
    """Finish a sweep, and replace its shipped files."""
    sweeps.run(SWEEPS[name] | {"name": name})
    add(name, to=SHIPPED)


if __name__ == "__main__":
    for sweep in sys.argv[1:] or SWEEPS:
        rebuild(sweep)
    if not sys.argv[1:]:
        talk.main()
        findings.main()
