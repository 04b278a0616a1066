from functools import cache

import pytest

from coref.corpora.sample import read_sample
from coref.models.store import Origin, save_model
from coref.settings import ModelSettings
from coref.training.supervised import new_model

collect_ignore = ["checks.py", "fake_gpu.py"]  # To import either is to register the device.


@pytest.fixture(scope="session")
def tiny_source(tiny_encoder, tmp_path_factory):
    """The file of a small model with random weights, which takes most candidates for mentions."""

    @cache
    def make(linker):
        settings = ModelSettings(
            architecture="c2f" if linker == "c2f" else "icoref",
            link_encoder=linker == "link-encoder",
            attention_heads=[(1, 0)] if linker == "link-encoder" else [],
            encoder=tiny_encoder(
                "bert", "full", intermediate_size=32, attention_probs_dropout_prob=0
            ).settings.model_copy(update={"window": 48}),
            max_span_width=2,
            **dict.fromkeys(("word_size", "span_size", "link_size", "pair_size"), 32),
        )
        texts = read_sample("quiz")[:3]
        model = new_model(settings, texts, seed=0, device="cpu")
        _, scores = model.candidates(next(model.shortlists(texts[0])))
        model.mention_output.bias.data -= scores.detach().quantile(0.1)
        path = tmp_path_factory.mktemp("tiny") / "model.safetensors"
        save_model(model, path, Origin(trained_on="private"))
        return path

    return make
