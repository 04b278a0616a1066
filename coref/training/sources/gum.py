"""Trains the `gum` family over the frozen encoder: `python -m coref.training.sources.gum`."""

from coref.models.cards import FAMILIES, FOLDER
from coref.models.store import save_family
from coref.settings import ModelSettings, TrainingSettings
from coref.threads import use_one_thread
from coref.training.sources import guidelines
from coref.training.sources.family import OWN_WEIGHTS, family_origin, new_family

TRAINING = TrainingSettings(epochs=4, learning_rate=1e-3, linker_learning_rate=3e-3, dropout=0.25)

if __name__ == "__main__":
    use_one_thread()
    documents = list(guidelines.gum())
    family = new_family(ModelSettings(), documents, TRAINING)
    origin = family_origin(FAMILIES["gum"], [document.text for document in documents])
    save_family(family, OWN_WEIGHTS, FOLDER / "gum.safetensors", origin)
