"""Trains a family of shipped models, and writes its file."""

import sys

from coref.models.cards import FAMILIES, FOLDER, GUIDELINES
from coref.models.sources import document_hash
from coref.models.store import Origin, save_family
from coref.settings import ModelSettings, TrainingSettings
from coref.threads import use_one_thread
from coref.training.sources import guidelines
from coref.training.sources.excerpts import excerpts
from coref.training.sources.family import OWN_WEIGHTS, Family, copy_attention, family_of
from coref.training.sources.links import separate_speakers, train_links
from coref.training.sources.mentions import train_head_words, train_mentions
from coref.training.supervised import new_model

# Of RoBERTa-base's heads, those that told most about links on the dev sets of GUM and LitBank.
SETTINGS = ModelSettings(link_encoder=True, attention_heads=((7, 9), (7, 11), (7, 8), (8, 2)))
MENTION_TRAINING = {
    "gum": TrainingSettings(epochs=8, learning_rate=2e-3, dropout=0.2),
    "general": TrainingSettings(epochs=6, learning_rate=1.5e-3, dropout=0.2),
}
LINK_TRAINING = TrainingSettings(epochs=5, learning_rate=1e-3, dropout=0.3)


def training_documents(name: str) -> list[guidelines.Annotated]:
    documents = list(guidelines.gum())
    if name == "general":
        documents += [d for genre in ("academic", "court", "vlog") for d in guidelines.genre(genre)]
        documents += guidelines.published("litbank", "people-places")
    return documents


def train(name: str, documents: list[guidelines.Annotated]) -> Family:
    model = new_model(SETTINGS, [document.text for document in documents], seed=0, device="cpu")
    copy_attention(model)
    train_head_words(model, documents)
    family = family_of(model)
    short = list(excerpts([document for document in documents if document.mentions]))
    model.features.fill(excerpt.text for step in short for excerpt in step)
    steps = [*([document] for document in documents), *short]
    train_mentions(family, steps, MENTION_TRAINING[name])
    train_links(family, steps, LINK_TRAINING)
    return family


def save(name: str, documents: list[guidelines.Annotated], family: Family) -> None:
    separate_speakers(family["all-entities"])  # The members share those weights.
    for guideline, model in family.items():
        model.count_singletons(GUIDELINES[guideline].singletons)
    hashes = tuple(sorted(document_hash(document.text) for document in documents))
    origin = Origin(trained_on="+".join(FAMILIES[name]), corpora=FAMILIES[name], documents=hashes)
    save_family(family, OWN_WEIGHTS, FOLDER / f"{name}.safetensors", origin)


if __name__ == "__main__":
    use_one_thread()
    for family_name in sys.argv[1:] or FAMILIES:
        annotated = training_documents(family_name)
        save(family_name, annotated, train(family_name, annotated))
