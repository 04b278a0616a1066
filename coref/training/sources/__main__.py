"""Trains a family of shipped models, and writes its file."""

import sys

from coref.models.cards import FAMILIES, FOLDER
from coref.models.sources import document_hash
from coref.models.store import Origin, save_family
from coref.settings import ModelSettings, TrainingSettings
from coref.threads import use_one_thread
from coref.training.sources import guidelines
from coref.training.sources.family import OWN_WEIGHTS, Family, new_family

# Of RoBERTa-base's heads, those that told most about links on the dev sets of GUM and LitBank.
SETTINGS = ModelSettings(link_encoder=True, attention_heads=((7, 9), (7, 11), (7, 8), (8, 2)))
TRAINING = TrainingSettings(epochs=4, learning_rate=1e-3, linker_learning_rate=3e-3, dropout=0.25)


def training_documents(name: str) -> list[guidelines.Annotated]:
    documents = list(guidelines.gum())
    if name == "general":
        documents += [d for genre in ("academic", "court", "vlog") for d in guidelines.genre(genre)]
        documents += guidelines.published("litbank", "people-places")
    return documents


def save(name: str, documents: list[guidelines.Annotated], family: Family) -> None:
    hashes = tuple(sorted(document_hash(document.text) for document in documents))
    origin = Origin(trained_on="+".join(FAMILIES[name]), corpora=FAMILIES[name], documents=hashes)
    save_family(family, OWN_WEIGHTS, FOLDER / f"{name}.safetensors", origin)


if __name__ == "__main__":
    use_one_thread()
    for family_name in sys.argv[1:] or FAMILIES:
        annotated = training_documents(family_name)
        save(family_name, annotated, new_family(SETTINGS, annotated, TRAINING))
