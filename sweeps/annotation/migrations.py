"""Recognises the source models that earlier releases shipped, of which projects keep a copy."""

from collections.abc import Sequence

from coref.models.cards import DEFAULT
from coref.models.migrations import FORMER_DEFAULT, REPLACED


def was_started_with(fingerprints: Sequence[str], flag: str, names: Sequence[str]) -> bool:
    """Whether a project's source models are those that `--model FLAG` gave in an earlier release.

    `names` are the models that the flag stands for today.
    """
    former = [REPLACED.get(fingerprint) for fingerprint in fingerprints]
    return former in ([flag], list(names)) or (flag == DEFAULT and former == [FORMER_DEFAULT])
