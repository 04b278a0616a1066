"""A model behind MLflow's `python_function` flavour: raw text in, clusters of characters out.

Logged models name this module as their loader, so its name and `_load_pyfunc` must stay. Their
data is a folder with `MODEL_FILE` and, where the encoder has no name on the hub, `ENCODER_FOLDER`.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from threading import Lock
from typing import TYPE_CHECKING, Any

from coref.document import Cluster, Text
from coref.encoding.cache import FeatureCache
from coref.formats.language import detect
from coref.formats.raw import RawText, missing_rules, tokenise
from coref.models.store import SavedModel, parse_model

if TYPE_CHECKING:
    from pandas import DataFrame
    from torch import Tensor

MODEL_FILE = "model.safetensors"
ENCODER_FOLDER = "encoder"
DETECTED = "auto"
"""In place of a language."""


class _UnstoredFeatures(FeatureCache):
    """A request's text can be recovered from its features, so none is written to disk."""

    def __call__(self, text: Text) -> Tensor:
        return self.quickest_encoder.encode([text])[0]

    def fill(self, texts: Iterable[Text]) -> None:
        pass


class ServedModel:
    def __init__(self, saved: SavedModel, device: str) -> None:
        self._model = saved.load(device)
        cached = self._model.features
        self._model.features = _UnstoredFeatures(cached.settings, cached.device, cached.weights)
        self._lock = Lock()  # MLflow's server has threads, which a tokeniser cannot be shared by.
        # The encoder and the tokeniser load on first use, which must not be a request's time.
        self._model.predict([_tokenised("Ann said that she had left.", DETECTED)])

    def predict(self, table: DataFrame, params: Mapping[str, Any]) -> list[dict[str, Any]]:
        """MLflow has checked both against the signature, and filled in the default `params`."""
        sources = table.iloc[:, 0].fillna("")
        texts = [_tokenised(source, params["language"]) for source in sources]
        with self._lock:
            found = iter(self._model.predict([text for text in texts if text.words]))
        return [
            {"clusters": _in_characters(text, next(found) if text.words else (), params)}
            for text in texts
        ]


def _tokenised(source: str, language: str) -> RawText:
    if language == DETECTED:
        language = detect(source)
        language = "xx" if missing_rules(language) else language
    return tokenise("", source, language)


def _in_characters(
    text: RawText, clusters: Sequence[Cluster], params: Mapping[str, Any]
) -> list[list[dict[str, Any]]]:
    return [
        [
            {"start": start, "end": end, "text": text.source[start:end]}
            for start, end in map(text.stretch, cluster)
        ]
        for cluster in sorted(map(sorted, clusters))
        if params["singletons"] or len(cluster) > 1
    ]


def _load_pyfunc(data_path: str, model_config: Mapping[str, Any]) -> ServedModel:
    path, folder = Path(data_path, MODEL_FILE), Path(data_path, ENCODER_FOLDER)
    saved = parse_model(path.read_bytes(), path)
    if folder.is_dir():
        saved = replace(saved, settings=saved.settings.with_encoder_name(str(folder)))
    return ServedModel(saved, model_config["device"])
