"""Finds an encoder's files, and pins down which weights they are. Imports no torch."""

import json
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

from coref.errors import ModelError
from coref.settings import EncoderSettings
from coref.storage import digest, file_sha256

_TOKENIZER_FILES = ["*config.json", "tokenizer.json", "*token*.json", "vocab.*", "merges.txt"]
_FILES = [*_TOKENIZER_FILES, "*.model", "model*.safetensors*"]
_WORDPIECE = {"bert", "distilbert", "electra"}


def fetch_encoder(settings: EncoderSettings) -> Path:
    """The encoder's folder. The hub is contacted only for files that are not here yet."""
    folder = _folder(settings.name, settings.revision)
    if settings.revision and _is_folder(settings.name) and settings.revision != _hash(folder):
        raise ModelError(
            f"the encoder in {settings.name} has changed since the model was trained on it; "
            "restore it, or train the model again"
        )
    return folder


def resolve(settings: EncoderSettings) -> EncoderSettings:
    """Fill in what the settings leave open: the revision, the layers and a window that fits."""
    folder = fetch_encoder(settings)
    config = _config(folder)
    depth = _first(config, "num_hidden_layers", "n_layers", "n_layer", "num_layers")
    layers = sorted(set(settings.layers or ((depth + 1) // 2, (3 * depth + 3) // 4)))
    if layers[-1] > depth:
        raise ModelError(f"{settings.name} has {depth} layers, so there is no layer {layers[-1]}")
    # RoBERTa and its kin spend two of their positions on padding.
    positions = config.get("max_position_embeddings") or config.get("n_positions") or 2**20
    local = _is_folder(settings.name)
    return settings.model_copy(
        update={
            "name": str(folder) if local else settings.name,
            "revision": _hash(folder) if local else folder.name,
            "layers": tuple(layers),
            "window": min(settings.window, positions - positions % 8),
            "keep_case": settings.keep_case or (not settings.revision and would_lose_case(folder)),
        }
    )


def would_lose_case(folder: Path) -> bool:
    """Whether an encoder has a cased WordPiece vocabulary that its files let be lower-cased."""
    if "do_lower_case" in _config(folder, "tokenizer_config.json"):
        return False
    if (folder / "vocab.txt").exists():
        pieces = (folder / "vocab.txt").read_text("utf-8", errors="replace").split()
    elif _config(folder).get("model_type") in _WORDPIECE:
        pieces = list(_config(folder, "tokenizer.json").get("model", {}).get("vocab", ()))
    else:
        return False
    return sum(piece.istitle() for piece in pieces) > len(pieces) / 100


def feature_size(settings: EncoderSettings) -> int:
    """The length of a word's features, found without loading the encoder."""
    config = _config(fetch_encoder(settings))
    return len(resolve(settings).layers) * _first(config, "hidden_size", "dim", "n_embd", "d_model")


def encoder_files(folder: Path) -> list[Path]:
    """The files that a copy of an encoder's folder needs."""
    suffixes = {".bin", ".json", ".model", ".safetensors", ".txt"}
    return [path for path in folder.iterdir() if path.suffix in suffixes]


def _is_folder(name: str) -> bool:
    return Path(name).expanduser().is_dir()


def _is_complete(folder: Path) -> bool:
    """Whether a folder has a config, weights and a vocabulary, whose lack transformers ignores."""
    needs = (
        ["config.json"],
        ["*.safetensors", "pytorch_model*.bin"],
        ["tokenizer.json", "vocab.*", "*.model"],
    )
    return all(any(any(folder.glob(pattern)) for pattern in either) for either in needs)


def _folder(name: str, revision: str | None) -> Path:
    folder = Path(name).expanduser().absolute() if _is_folder(name) else _download(name, revision)
    if not _is_complete(folder):
        raise ModelError(f"{name} is no encoder: it lacks config.json, weights or a vocabulary")
    return folder


@cache
def _download(name: str, revision: str | None) -> Path:
    from huggingface_hub import snapshot_download

    def download(patterns: list[str]) -> Path:
        return Path(
            snapshot_download(
                name, revision=revision, allow_patterns=patterns, ignore_patterns=["*/*"]
            )
        )

    try:
        if cached := next(filter(_is_complete, _snapshots(name, revision)), None):
            return cached
        folder = download(_FILES)
        # Older models have only this format, which torch reads without running its pickle.
        return folder if _is_complete(folder) else download(["pytorch_model*.bin*"])
    except Exception as error:  # The hub's client raises its own types, and its HTTP library's.
        cause = " ".join(str(error).split())
        raise ModelError(
            f"cannot get the encoder {name!r} ({cause}). Check the name and the network, "
            "or give a folder that holds the encoder"
        ) from error


def _snapshots(name: str, revision: str | None) -> Iterator[Path]:
    """The cached folders that fit. With no revision: `main`, and then any commit, newest first.

    A download by commit, as a saved model's is, does not record what `main` is.
    """
    from huggingface_hub import constants, try_to_load_from_cache
    from huggingface_hub.file_download import repo_folder_name

    if isinstance(config := try_to_load_from_cache(name, "config.json", revision=revision), str):
        yield Path(config).parent
    if not revision:
        folder = Path(constants.HF_HUB_CACHE, repo_folder_name(repo_id=name, repo_type="model"))
        yield from sorted(folder.glob("snapshots/*"), key=lambda path: -path.stat().st_mtime)


def _config(folder: Path, name: str = "config.json") -> dict[str, Any]:
    try:
        return dict(json.loads((folder / name).read_bytes()))
    except FileNotFoundError:
        return {}
    except (TypeError, ValueError) as error:
        raise ModelError(f"{folder / name} is not a valid config: {error}") from error


def _first(config: dict[str, Any], *keys: str) -> int:
    for key in keys:
        if key in config:
            return int(config[key])
    raise ModelError(
        f"a {config.get('model_type', 'untyped')} model cannot be the encoder: its config.json "
        f"has no {keys[0]}"
    )


def _hash(folder: Path) -> str:
    files = {file for pattern in [*_FILES, "*.bin"] for file in folder.glob(pattern)}
    return digest([_file_hash(file, file.stat().st_mtime_ns) for file in sorted(files)])


@cache
def _file_hash(path: Path, modified: int) -> str:
    return file_sha256(path)
