"""Completes settings that earlier releases stored without every value.

They left out some fields while those had the values below. Today's defaults may be different.
"""

from collections.abc import Mapping
from typing import Any

OMITTED_FROM_TRAINING = {"encoder_rank": 0}
_OMITTED_FROM_TRIAL = {
    "annotator": "gold",
    "growth": 0.0,
    "hours": None,
    "costs": {
        "span_seconds": 32.0,
        "word_seconds": 0.13,
        "mention_seconds": 16.0,
        "boundary_seconds": 8.0,
    },
    "fine_tuning": {"parameters": {}, "training": OMITTED_FROM_TRAINING},
}


def completed(stored: Any, omitted: Mapping[str, Any]) -> Any:
    """`stored`, with each value of `omitted` that it lacks, at any depth.

    >>> completed({"a": {"b": 1}, "c": None}, {"a": {"b": 0, "d": 2}, "c": {"e": 3}})
    {'a': {'b': 1, 'd': 2}, 'c': None}
    """
    if not isinstance(stored, Mapping):
        return stored
    return dict(stored) | {
        key: completed(stored.get(key, value), value if isinstance(value, Mapping) else {})
        for key, value in omitted.items()
    }


def completed_trial(stored: Mapping[str, Any]) -> dict[str, Any]:
    """A stored dump of `TrialSettings`, with a value for every field."""
    return completed(stored, _OMITTED_FROM_TRIAL)
