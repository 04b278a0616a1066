"""`corefsweep models`: the shipped models' cards."""

import json
from typing import Annotated, Any

from cyclopts import Parameter

from coref.models.cards import CARDS, MULTILINGUAL, scores
from sweeps.terminal import columns


def models(*, as_json: Annotated[bool, Parameter(name="--json")] = False) -> None:
    """List the shipped source models, with their guidelines, training data, licence and scores.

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
            "licence": card.licence,
            "scores": measured[name],
        }
        for name, card in CARDS.items()
    ]
    print(json.dumps(cards, indent=2) if as_json else "\n\n".join(map(_card, cards)))


def _card(card: dict[str, Any]) -> str:
    found = [
        f"{100 * own['f1']:.1f} on {corpus} (MUC {100 * own['muc_f1']:.1f})"
        for corpus, own in card["scores"].items()
    ]
    rows = [
        ("Marks", card["guidelines"]),
        ("Language", card["language"]),
        ("Trained on", ", ".join(card["training_data"])),
        ("Licence", card["licence"]),
        ("Dev F1", ", ".join(found)),
    ]
    return f"{card['name']}\n{columns([('  ' + key, value) for key, value in rows], left=2)}"
