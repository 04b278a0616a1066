"""Loads a checkpoint's tokeniser and network, and refuses what would load wrongly in silence."""

import logging
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import torch
from torch import Tensor, nn

from coref.encoding import roberta
from coref.encoding.hub import fetch_encoder, would_lose_case
from coref.encoding.low_rank import load_weights
from coref.encoding.windows import Subwords
from coref.errors import ModelError
from coref.settings import EncoderSettings

logger = logging.getLogger(__name__)

_FITS_FLOAT16 = {"bert", "camembert", "distilbert", "electra", "roberta", "xlm-roberta"}
"""The families whose activations stay within float16's range. T5's, for one, do not."""


def load_subwords(settings: EncoderSettings) -> Subwords:
    """Load the encoder's tokeniser. Raises ModelError."""
    folder = fetch_encoder(settings)
    if settings.name in roberta.NAMES:
        with _loading(settings):
            return Subwords(roberta.Vocabulary(folder))
    if not settings.keep_case and would_lose_case(folder):
        logger.warning(
            "%s has a cased vocabulary, but this model reads it lower-cased, as it was trained to; "
            "a new model keeps the case",
            settings.name,
        )
    case = {"do_lower_case": False} if settings.keep_case else {}
    with _loading(settings):
        return Subwords(_transformers().AutoTokenizer.from_pretrained(folder, **case))


def load_network(
    settings: EncoderSettings,
    dtype: torch.dtype,
    weights: Mapping[str, Tensor],
    trainable: bool = False,
) -> Any:
    """Load the layers up to the highest that is read, with trained `weights`. Raises ModelError."""
    folder = fetch_encoder(settings)
    if settings.name in roberta.NAMES and not trainable:
        with _loading(settings):
            plain = roberta.Roberta(folder, max(settings.layers), dtype)
        _put_in(plain, weights, settings)
        return plain
    with _loading(settings), torch.random.fork_rng([]):  # Unused parts are initialised at random.
        config = _transformers().AutoConfig.from_pretrained(folder, trust_remote_code=False)
        if dtype == torch.float16 and config.model_type not in _FITS_FLOAT16:
            dtype = torch.float32
        # Left to itself, transformers fetches code for a GPU's kernels from the hub.
        whole, report = _transformers().AutoModel.from_pretrained(
            folder, dtype=dtype, use_kernels=False, output_loading_info=True
        )
    network = whole.get_encoder() if hasattr(whole, "decoder") else whole
    if (layers := layer_stack(network, network.config.num_hidden_layers)) is not None:
        del layers[max(settings.layers) :]
    _put_in(network, weights, settings)
    absent = {id(w) for name, w in whole.named_parameters() if name in report["missing_keys"]}
    missing = [
        name
        for name, weight in network.named_parameters()
        if id(weight) in absent and name not in weights and not name.startswith("pooler.")
    ]
    if missing:
        raise ModelError(
            f"the files of the encoder {settings.name!r} lack {len(missing)} of the weights of a "
            f"{config.model_type} model, such as {missing[0]}; check `model_type` in its "
            "config.json, or save it again with `save_pretrained`"
        )
    return network


def layer_stack(network: nn.Module, depth: int) -> nn.ModuleList | None:
    """A network's layers, or None if its architecture does not keep them in one list."""
    lists = (module for module in network.modules() if isinstance(module, nn.ModuleList))
    return next((layers for layers in lists if len(layers) == depth), None)


def _put_in(network: nn.Module, weights: Mapping[str, Tensor], settings: EncoderSettings) -> None:
    with _loading(settings):
        unknown = load_weights(network, weights)
    if unknown:
        raise ModelError(f"the encoder {settings.name!r} has no place for the weight {unknown[0]}")


def _transformers() -> Any:
    """The library, with its progress bars and notes turned off."""
    import transformers

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    return transformers


@contextmanager
def _loading(settings: EncoderSettings) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # Each file format's reader has its own error types.
        raise ModelError(f"cannot load the encoder {settings.name!r}: {error}") from error
