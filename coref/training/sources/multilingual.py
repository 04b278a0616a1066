"""Trains the model `multilingual`, or one like it that never saw some languages.

python -m coref.training.sources.multilingual
python -m coref.training.sources.multilingual --without nl fr --output xlmr-english.safetensors
"""

from argparse import ArgumentParser
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path

from coref.corpora import CATALOGUE
from coref.models.cards import CARDS, FOLDER, MULTILINGUAL, MULTILINGUAL_ENCODER
from coref.models.model import Model
from coref.models.sources import document_hash
from coref.models.store import Origin, save_model
from coref.settings import EncoderSettings, ModelSettings, TrainingSettings
from coref.threads import use_one_thread
from coref.training.sources import guidelines
from coref.training.sources.excerpts import excerpts
from coref.training.sources.family import copy_attention
from coref.training.sources.links import separate_speakers, train_links
from coref.training.sources.mentions import train_head_words, train_mentions
from coref.training.sources.word_classes import train_word_classes
from coref.training.supervised import new_model

# Of XLM-R's heads, those that most often pointed at an antecedent in GUM's training documents.
SETTINGS = ModelSettings(
    encoder=EncoderSettings(name=MULTILINGUAL_ENCODER),
    link_encoder=True,
    attention_heads=((7, 10), (7, 8), (8, 0), (7, 2)),
    word_classes=True,
)
EPOCHS = 4
MENTION_TRAINING = TrainingSettings(learning_rate=1.5e-3, dropout=0.2)
LINK_TRAINING = TrainingSettings(learning_rate=1e-3, dropout=0.3)
GUIDELINES = "all-entities"
"""The three corpora all mark every entity, though each draws a mention's ends in its own way."""


def training_documents(corpus: str) -> list[guidelines.Annotated]:
    if corpus != "gum-source":
        return list(guidelines.published(corpus, GUIDELINES))
    return [replace(d, clusters={GUIDELINES: d.clusters[GUIDELINES]}) for d in guidelines.gum()]


def train(documents: list[guidelines.Annotated], epochs: int) -> Model:
    model = new_model(SETTINGS, [document.text for document in documents], seed=0, device="cpu")
    short = list(excerpts(documents))
    model.features.fill(excerpt.text for step in short for excerpt in step)
    steps = [*([document] for document in documents), *short]
    copy_attention(model)
    train_word_classes(model, documents)
    train_head_words(model, documents)
    train_mentions(
        {GUIDELINES: model}, steps, MENTION_TRAINING.model_copy(update={"epochs": epochs})
    )
    train_links({GUIDELINES: model}, steps, LINK_TRAINING.model_copy(update={"epochs": epochs}))
    separate_speakers(model)
    return model


def make(output: Path, without: Collection[str], epochs: int) -> None:
    every = CARDS[MULTILINGUAL].corpora
    corpora = tuple(name for name in every if CATALOGUE[name].language not in without)
    documents = [document for corpus in corpora for document in training_documents(corpus)]
    origin = Origin(
        trained_on="+".join(corpora),
        corpora=corpora,
        documents=tuple(sorted(document_hash(document.text) for document in documents)),
        languages=tuple(sorted({document.language for document in documents})),
    )
    save_model(train(documents, epochs).half(), output, origin)


if __name__ == "__main__":
    parser = ArgumentParser()
    parser.add_argument("--without", nargs="+", choices=("nl", "fr"), default=())
    parser.add_argument("--epochs", type=int, default=EPOCHS)
    parser.add_argument("--output", type=Path)
    given = parser.parse_args()
    if given.without and not given.output:
        parser.error("--without needs --output, so that the shipped model stays as it is")
    use_one_thread()
    make(given.output or FOLDER / CARDS[MULTILINGUAL].file, given.without, given.epochs)
