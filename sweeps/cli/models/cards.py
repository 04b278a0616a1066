"""`corefsweep models`: the shipped models' cards."""

import json
from typing import Annotated, Any

from cyclopts import Parameter

from coref.models.cards import CARDS, GENERAL, LICENCE, MULTILINGUAL, PUBLISHED, WEAKNESSES, scores
from sweeps.terminal import columns

CHECKS = ("gap", "winobias")
"""The corpora that are scored by pronoun, and not by cluster."""


def models(*, as_json: Annotated[bool, Parameter(name="--json")] = False) -> None:
    """List the shipped source models, with their guidelines, data, scores and weaknesses.

    Parameters
    ----------
    as_json
        Print a list of cards, with scores as fractions.
    """
    measured = scores()
    cards: list[dict[str, Any]] = [
        {
            "name": name,
            "guidelines": card.guidelines.description,
            "entities": card.guidelines.entities,
            "singletons": card.guidelines.singletons,
            "language": "any" if name == MULTILINGUAL else "English",
            "training_data": list(card.corpora),
            "written_data": card.family == GENERAL,
            "licence": LICENCE,
            "scores": {key: own for key, own in measured[name].items() if key not in CHECKS},
            **{key: measured[name][key] for key in CHECKS},
            "published": {key: PUBLISHED[key] for key in measured[name] if key in PUBLISHED},
            "weaknesses": WEAKNESSES[card.family],
        }
        for name, card in CARDS.items()
    ]
    print(json.dumps(cards, indent=2) if as_json else "\n\n".join(map(_card, cards)))


def _card(card: dict[str, Any]) -> str:
    found = [
        f"{100 * own['f1']:.1f} on {corpus} (MUC {100 * own['muc_f1']:.1f})"
        for corpus, own in card["scores"].items()
    ]
    data = card["training_data"] + ["model-written, model-labelled text"] * card["written_data"]
    seen = "; not unseen, as it trained on GAP's development file" * ("gap" in data)
    fitting, against = (100 * card["winobias"][side] for side in ("stereotypical", "anti"))
    bias = f"{fitting:.1f}% with a gender stereotype, {against:.1f}% against"
    rows = [
        ("Marks", card["guidelines"]),
        ("Language", card["language"]),
        ("Trained on", ", ".join(data)),
        ("Licence", card["licence"]),
        ("Dev F1", ", ".join(found)),
        ("GAP F1", f"{100 * card['gap']['f1']:.1f} on its validation file{seen}"),
        ("Best published", ", ".join(f"{key} {best}" for key, best in card["published"].items())),
        ("WinoBias", f"{bias}: a gap of {fitting - against:.1f} points"),
        ("Weak at", card["weaknesses"]),
    ]
    return f"{card['name']}\n{columns([('  ' + key, value) for key, value in rows], left=2)}"
