"""Settings are stored whole, and what was stored without a value keeps its meaning."""

import json

import pytest

from coref.migrations import completed_trial
from coref.models.migrations import upgraded_header
from coref.models.store import Origin
from coref.settings import EncoderSettings, ModelSettings, TrainingSettings, TrialSettings

TRAINING = {
    **{"epochs": 8, "learning_rate": 0.0025, "linker_learning_rate": 0.005, "schedule": "linear"},
    **{"weight_decay": 0.05, "dropout": 0.15, "clip": 10.0, "patience": None},
    **{"encoder_layers": 0, "encoder_learning_rate": 1e-5},
}
"""With the keys that the first release wrote, as are the two below."""
TRIAL = {
    **{"strategy": "random", "k": 20, "m": 5, "spans": 40, "seed": 0, "annotator_error": 0.0},
    "document_rule": "top-spans",
    "fine_tuning": {
        **{"method": "adapt", "mention_freedom": 1.0, "link_freedom": 1.0},
        "training": TRAINING,
    },
}
MODEL = {
    "architecture": "icoref",
    "encoder": {
        **{"name": "FacebookAI/roberta-base", "revision": "0", "layers": [6, 9]},
        **{"window": 512, "context": 0.25, "mask": "full"},
    },
    **{"max_span_width": 30, "shortlist_per_word": 1.0, "candidates_per_word": 0.4},
    **{"max_entities": 100, "max_antecedents": 50, "context_layers": 1},
    **{"word_size": 256, "span_size": 256, "link_size": 128, "pair_size": 64},
}
ORIGIN = {"trained_on": "private", "data": "", "preset": None, "seed": 0, "parent": None}


def test_a_new_model_has_the_link_encoder_and_its_encoder_s_attention_heads():
    assert ModelSettings().link_encoder and len(ModelSettings().attention_heads) == 4
    others = [EncoderSettings(name="unknown"), EncoderSettings(layers=(9, 12))]
    assert not any(ModelSettings(encoder=encoder).attention_heads for encoder in others)
    assert not ModelSettings(link_encoder=False).attention_heads


def test_a_stored_trial_leaves_no_field_to_today_s_defaults():
    whole = completed_trial(TRIAL)
    assert json.loads(TrialSettings(**whole).model_dump_json()) == whole
    assert completed_trial(TRIAL | {"hours": 2.0})["hours"] == 2


@pytest.mark.parametrize("version", [1, 2, 3])
@pytest.mark.parametrize("training", [None, TRAINING])
def test_a_stored_header_leaves_no_field_to_today_s_defaults(version, training):
    origin = ORIGIN | {"training": training}
    whole = upgraded_header({"format_version": version, "settings": MODEL, "origin": origin})
    settings, origin = ModelSettings(**whole["settings"]), Origin(**whole["origin"])
    assert settings.model_dump(mode="json") == whole["settings"]
    assert origin.model_dump(mode="json") == whole["origin"]
    assert (settings.link_encoder, settings.attention_heads) == (False, ())
    assert origin.training == (training and TrainingSettings(**training))
