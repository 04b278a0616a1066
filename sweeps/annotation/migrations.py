"""Labelling projects that earlier releases started."""

from collections.abc import Sequence

from coref.models.cards import ONTOGUM_HEADS
from coref.models.store import read_model


def began_from_former_default(fingerprints: Sequence[str]) -> bool:
    """Whether a project's source model is the one that `--model default` once named.

    Such a project resumes under the command that started it, and keeps that model.
    """
    return list(fingerprints) == [read_model(ONTOGUM_HEADS["icoref"]).fingerprint]
