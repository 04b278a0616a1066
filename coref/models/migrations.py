"""Reads the headers of model files in formats 1 to 3, which leave some values out."""

import hashlib
from collections.abc import Mapping
from typing import Any

from coref.migrations import OMITTED_FROM_TRAINING, completed

_OMITTED = {
    "settings": {
        "encoder": {"keep_case": False, "quick": False},
        "link_encoder": False,
        "attention_heads": [],
        "word_classes": False,
        "mention_threshold": 0.0,
    },
    "origin": {
        "training": OMITTED_FROM_TRAINING,
        "corpora": [],
        "documents": [],
        "languages": ["en"],
    },
}


def upgraded_header(header: Mapping[str, Any]) -> Mapping[str, Any]:
    """The header with every value written out. A fingerprint is of the header as it was stored."""
    return completed(header, _OMITTED) if header["format_version"] <= 3 else header


def former_fingerprint(header: Mapping[str, Any], content: bytes) -> str | None:
    """A format 1 file's fingerprint, which is a hash of its bytes. None for any later format."""
    return hashlib.sha256(content).hexdigest()[:32] if header["format_version"] == 1 else None
