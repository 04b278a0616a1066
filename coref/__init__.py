"""Documents, corpora, metrics, models and active learning. Knows nothing of Ray or MLflow."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from coref.inference.resolver import Resolver

__all__ = ["load"]


def load(
    name_or_path: str | os.PathLike[str] | None = None,
    device: str = "auto",
    *,
    language: str | None = None,
) -> Resolver:
    """Load a model, to find the clusters of raw strings with its `predict`.

    `name_or_path` is a shipped model's name, a model's file or a labelling project's folder. Left
    out, English texts get `general` and others `multilingual`. `device` is `auto`, `cpu` or `cuda`.
    `language` is a code such as `de`; left out, each text's is detected.

    Raises `coref.errors.ModelError` if the model or its encoder cannot be had.
    """
    from coref.formats import language_code
    from coref.formats.language import ENGLISH
    from coref.inference.resolver import Resolver, find_model

    resolver = Resolver(saved := find_model(name_or_path, device), device, language)
    if saved or language:  # Otherwise the texts will show which model is needed.
        resolver.loaded(language_code(language or ENGLISH))
    return resolver
