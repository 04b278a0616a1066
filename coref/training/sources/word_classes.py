"""Trains the word classifier on three languages. The encoder carries it over to the others."""

from collections.abc import Iterator, Sequence

import torch
from torch import Tensor

from coref.document import Text
from coref.english import DETERMINERS, SUBJECT_FORM
from coref.models.model import Model
from coref.models.word_classes import WORD_CLASSES, WordClass
from coref.settings import TrainingSettings
from coref.training.descent import descend, shuffled
from coref.training.sources.guidelines import Annotated

TRAINING = TrainingSettings(epochs=4)

FORMS: dict[str, dict[WordClass, str]] = {
    "en": {
        **{
            name: " ".join(form for form, subject in SUBJECT_FORM.items() if subject == name)
            for name in WORD_CLASSES
        },
        "function": " ".join(DETERMINERS),
    },
    "nl": {
        "i": "ik 'k mij me mijn m'n mijne mijzelf mezelf",
        "you": "jij je jou jouw jullie u uw uwe gij ge jezelf uzelf",
        "he": "hij i ie -i hem 'm zijn z'n zijne zijnen hemzelf",
        "she": "zij ze haar hare d'r haarzelf",
        "it": "het 't",
        "we": "wij we ons onze onzen onszelf",
        "they": "zij ze hen hun hunne",
        "content": "zijn haar",
        "function": "de den der des het 't een eene eenen 'n deze dezen die dien dit dat zich",
    },
    "fr": {
        "i": "je j' me m' moi mon ma mes moi-même",
        "you": "tu te t' toi ton ta tes vous votre vos",
        "he": "il lui lui-même",
        "she": "elle elle-même",
        "it": "cela ça",
        "we": "nous notre nos",
        "they": "ils elles eux leur leurs eux-mêmes",
        "content": "ton son",
        "function": "le la l' les un une des ce c' cet cette ces se s' soi son sa ses lui",
    },
}
"""Each language's word forms by class. A form under several classes may be any of them. One that
hides its referent's gender, as `son` does, is no pronoun here."""


def possible_classes(text: Text, language: str) -> Iterator[set[WordClass]]:
    """Yield the classes that each word may have, by `FORMS` and by its spelling.

    >>> [sorted(one) for one in possible_classes(Text("", [["Ze", "zag", "Jan", "."]]), "nl")]
    [['she', 'they'], ['content'], ['name'], ['function']]
    """
    listed: dict[str, set[WordClass]] = {}
    for name, forms in FORMS[language].items():
        for form in forms.split():
            listed.setdefault(form, set()).add(name)
    for sentence in text.sentences:
        for before, word in zip(("", *sentence), sentence, strict=False):
            if (form := word.lower().lstrip("-").replace("\u2019", "'")) in listed:
                yield listed[form]
            elif not any(map(str.isalnum, word)):
                yield {"function"}
            elif not word[0].isupper():
                yield {"content"}
            else:
                yield {"name"} if before[-1:].isalnum() or before == "," else {"name", "content"}


def train_word_classes(model: Model, documents: Sequence[Annotated]) -> None:
    """Train the model's word classifier in place, on each word's `possible_classes`."""
    scorer, classifier = model.spans, model.spans.word_classifier

    def ruled_out(document: Annotated) -> Tensor:
        possible = possible_classes(document.text, document.language)
        return torch.tensor([[name not in one for name in WORD_CLASSES] for one in possible])

    def loss(step: tuple[Text, Tensor]) -> Tensor:
        text, wrong = step
        features = scorer.standard(model.features(text))
        # A text's mean is mostly its language. Varying it keeps the classes from leaning on it.
        features = features + torch.randn(len(features), 1) * features.mean(0) * 2
        logits = classifier(scorer.drop(features))
        return (logits.logsumexp(1) - logits.masked_fill(wrong, -torch.inf).logsumexp(1)).mean()

    scorer.train().dropout.p = 0.5
    classifier.requires_grad_(True)
    steps = [(document.text, ruled_out(document)) for document in documents]
    groups: list[tuple[list[Tensor], float]] = [
        ([classifier.weight], 2e-3),
        ([classifier.bias], 0.1),
    ]
    descend(groups, shuffled(steps, TRAINING.epochs), loss, TRAINING)
    classifier.requires_grad_(False)
    scorer.eval()
