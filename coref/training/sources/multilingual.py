"""Trains the model `multilingual`, or one like it that never saw some languages.

python -m coref.training.sources.multilingual
python -m coref.training.sources.multilingual --without nl fr --output xlmr-english.safetensors
"""

from argparse import ArgumentParser
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path

from coref.corpora import CATALOGUE
from coref.models.cards import CARDS, MULTILINGUAL, MULTILINGUAL_ENCODER, SHIPPED
from coref.models.sources import document_hash
from coref.models.store import Origin, save_model
from coref.settings import EncoderSettings, ModelSettings, TrainingSettings
from coref.threads import use_one_thread
from coref.training.sources import guidelines
from coref.training.sources.family import new_family

SETTINGS = ModelSettings(encoder=EncoderSettings(name=MULTILINGUAL_ENCODER)).model_copy(
    update={"word_classes": True}
)
TRAINING = TrainingSettings(epochs=5, learning_rate=1e-3, linker_learning_rate=3e-3, dropout=0.25)
GUIDELINES = "all-entities"
"""The three corpora all mark every entity, though each draws a mention's ends in its own way."""


def training_documents(corpus: str) -> list[guidelines.Annotated]:
    if corpus != "gum-source":
        return list(guidelines.published(corpus, GUIDELINES))
    return [replace(d, clusters={GUIDELINES: d.clusters[GUIDELINES]}) for d in guidelines.gum()]


def make(output: Path, without: Collection[str], epochs: int) -> None:
    """Train the model on its corpora, but those in the languages `without`, and write `output`."""
    every = CARDS[MULTILINGUAL].corpora
    corpora = tuple(name for name in every if CATALOGUE[name].language not in without)
    documents = [document for corpus in corpora for document in training_documents(corpus)]
    origin = Origin(
        trained_on="+".join(corpora),
        corpora=corpora,
        documents=tuple(sorted(document_hash(document.text) for document in documents)),
        languages=tuple(sorted({document.language for document in documents})),
    )
    family = new_family(SETTINGS, documents, TRAINING.model_copy(update={"epochs": epochs}))
    save_model(family[GUIDELINES].half(), output, origin)


if __name__ == "__main__":
    parser = ArgumentParser()
    parser.add_argument("--without", nargs="+", choices=("nl", "fr"), default=())
    parser.add_argument("--epochs", type=int, default=TRAINING.epochs)
    parser.add_argument("--output", type=Path)
    given = parser.parse_args()
    if given.without and not given.output:
        parser.error("--without needs --output, so that the shipped model stays as it is")
    use_one_thread()
    make(given.output or SHIPPED[MULTILINGUAL].files[0], given.without, given.epochs)
