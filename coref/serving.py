"""A model behind MLflow's `python_function` flavour: raw text in, clusters of characters out.

Logged models name this module as their loader, so its name and `_load_pyfunc` must stay. Their
data is a folder with `MODEL_FILE` and, where the encoder has no name on the hub, `ENCODER_FOLDER`.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from coref.errors import CorpusError
from coref.formats.raw.table_layout import FIRST_ROWS, TableLayout
from coref.inference.mentions import Mention
from coref.inference.resolver import Resolver
from coref.models.store import SavedModel, parse_model

MODEL_FILE = "model.safetensors"
ENCODER_FOLDER = "encoder"
DETECTED = "auto"
"""The value of the parameter `language` that has each text's language detected."""


class ServedModel:
    """What MLflow calls to predict."""

    def __init__(self, saved: SavedModel, device: str) -> None:
        self._resolver = Resolver(saved, device, None)
        # The encoder and the tokeniser load on first use, which must not be a request's time.
        self._resolver.predict(["Ann said that she had left."])

    def predict(self, given: Any, params: Mapping[str, Any]) -> list[dict[str, Any]]:
        """Each text's clusters. MLflow has checked `params`, and filled in their defaults."""
        language = None if params["language"] == DETECTED else params["language"]
        resolver = self._resolver.in_language(language)
        results = resolver.stream(_texts(given), singletons=params["singletons"])
        return [{"clusters": _in_order(result.clusters)} for result in results]


def _in_order(clusters: Sequence[Sequence[Mention]]) -> list[list[dict[str, Any]]]:
    rows = sorted(sorted((m.start, m.end, m.text) for m in cluster) for cluster in clusters)
    return [[dict(zip(("start", "end", "text"), row, strict=True)) for row in own] for own in rows]


def _texts(given: Any) -> list[Any]:
    """The texts in one string, a list, or a table given as a DataFrame, columns or records."""
    if isinstance(given, Mapping):
        given = {key: np.atleast_1d(column) for key, column in given.items()}
    elif not isinstance(given, pd.DataFrame | pd.Series):
        given = list(np.atleast_1d(np.array(given, dtype=object)))
    table = pd.DataFrame(given)
    if table.empty:
        return []
    names = [str(name) for name in table.columns]
    layout = TableLayout(
        [names, *table.head(FIRST_ROWS).fillna("").astype(str).to_numpy().tolist()]
    )
    only = [0] if names[0].lower() != "id" and len(names) == 1 else []
    columns = layout.named_text or only or layout.prose
    if len(columns) != 1:
        raise CorpusError(
            "give a list of texts, each one string, or a table with a column named text"
        )
    return table.iloc[:, columns[0]].fillna("").tolist()


def _load_pyfunc(data_path: str, model_config: Mapping[str, Any]) -> ServedModel:
    path, folder = Path(data_path, MODEL_FILE), Path(data_path, ENCODER_FOLDER)
    saved = parse_model(path.read_bytes(), path)
    if folder.is_dir():
        saved = replace(saved, settings=saved.settings.with_encoder_name(str(folder)))
    return ServedModel(saved, model_config["device"])
