"""Recognises the source models that earlier releases shipped, of which projects keep a copy."""

from collections.abc import Sequence

from coref.models.cards import DEFAULT

_FORMER_DEFAULT = "ontogum-icoref"
RELEASED_MODELS = {
    "ad512e2a3a56fa6e57f60be1f6b0bc9f": _FORMER_DEFAULT,
    "3abb78aeea8d9bcc376e2fbfa7ac841a": "default-c2f",
    "999d31d2817289fd8a7807e6484ad72b": "general",
    "82052eceacf7c52bdc5583e69266a0ab": "general-ontonotes-rules",
    "0c56db81452ec5cd91d2d2d86aa6505a": "general-people-places",
    "85727e3f23e3945a838cbf1250e77b89": "general-characters",
    "8f70de9aa80ba1e67b9f1ccfcb24684f": "all-entities",
    "c6898ae5f55a61c13c7cc7e404da8d8d": "ontonotes-rules",
    "cc7268ff39684ee08534af8c31df2c07": "people-places",
    "f39cbb0f7a7a8ba87d67c846f7d0b60e": "characters",
    "7dcea290d9b101163477ec7a4d797feb": "multilingual",
}
"""By fingerprint, the name that each had."""


def was_started_with(fingerprints: Sequence[str], flag: str, names: Sequence[str]) -> bool:
    """Whether a project's source models are those that `--model FLAG` gave in an earlier release.

    `names` are the models that the flag stands for today.
    """
    former = [RELEASED_MODELS.get(fingerprint) for fingerprint in fingerprints]
    return former in ([flag], list(names)) or (flag == DEFAULT and former == [_FORMER_DEFAULT])
