"""What the benchmarks that train an encoder on a CPU share: their source model, and their notes."""

import json
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from scipy import stats

from coref.corpora import load_corpus
from coref.models.model import Model
from coref.models.store import Origin, read_model, save_model
from coref.settings import SOURCE_TRAINING, EncoderSettings, ModelSettings
from coref.storage import atomic_path, digest
from coref.training.supervised import train_source

MINILM = ModelSettings(
    encoder=EncoderSettings(name="sentence-transformers/all-MiniLM-L6-v2"), link_encoder=False
)


def small_source(folder: Path, words: int) -> Model:
    """ICoref over a frozen MiniLM, trained on this many words of OntoGUM."""
    path = folder / f"minilm-{words}.safetensors"
    if not path.exists():
        split = load_corpus("ontogum").split(0, pool_words=words)
        model = train_source(MINILM, split, SOURCE_TRAINING, seed=0, device="cpu")
        save_model(model, path, Origin(trained_on="ontogum"))
    return read_model(path).load()


def kept(folder: Path, key: object, measure: Callable[[], Any]) -> Any:
    """`measure()`, stored under `key` so that a benchmark can be resumed."""
    path = folder / f"{digest(key)}.json"
    if not path.exists():
        content = json.dumps({"key": key, "value": measure()})
        with atomic_path(path) as temporary:
            temporary.write_text(content)
    return json.loads(path.read_bytes())["value"]


def points(values: Sequence[float]) -> str:
    """The mean of the seeds' fractions, and half the width of its 95% t interval."""
    half = stats.sem(values) * stats.t.ppf(0.975, len(values) - 1)
    return f"{100 * np.mean(values):.1f} ± {100 * half:.1f}"
