"""Which source models a sweep may start from. Imports no torch."""

from collections.abc import Iterable
from typing import Literal

from coref.corpora import CATALOGUE, Split, load_corpus
from coref.document import Text
from coref.errors import ModelError
from coref.formats.language import ENGLISH, words_by_language
from coref.models.cards import CARDS, MULTILINGUAL
from coref.models.store import Origin, SavedModel, read_model
from coref.storage import digest

Relation = Literal["unrelated", "sibling", "saw-evaluation"]


def document_hash(text: Text) -> str:
    """The same however the text is divided into words, and whatever it is called."""
    return digest("".join(text.words))[:12]


def trained_documents(model: SavedModel) -> frozenset[str]:
    """A file of format 1 lists none, so they are worked out from its origin where they can be."""
    origin = model.origin
    if origin.documents:
        return frozenset(origin.documents)
    if model.shipped:
        return trained_documents(read_model("ontonotes-rules"))  # The same 84 texts.
    if origin.trained_on not in CATALOGUE:
        return frozenset()
    corpus = load_corpus(origin.trained_on)
    everything = Split(corpus.documents, (), (), corpus.singletons)
    pool = (
        everything.pool if origin.data == everything.fingerprint else corpus.divide(origin.seed)[0]
    )
    return frozenset(map(document_hash, pool))


def with_lineage(origin: Origin, parent: SavedModel | None, texts: Iterable[Text]) -> Origin:
    """The origin of a model that went on from `parent` to train on `texts`."""
    texts = list(texts)
    documents = {*map(document_hash, texts), *(trained_documents(parent) if parent else ())}
    corpora = {origin.trained_on, *(_corpora(parent) if parent else ())} & CATALOGUE.keys()
    commonest = dict(words_by_language(texts).most_common(1))
    languages = {*commonest, *(parent.origin.languages if parent else ())}
    lineage = {"documents": documents, "corpora": corpora, "languages": languages or {ENGLISH}}
    return origin.model_copy(update={key: tuple(sorted(own)) for key, own in lineage.items()})


def relation(model: SavedModel, corpus_name: str, split: Split) -> Relation:
    """A sibling was trained on the target's corpus, and so knows its annotators' habits."""
    seen = trained_documents(model)
    if _saw(seen, split.evaluation):
        return "saw-evaluation"
    corpora = set(map(_collection, _corpora(model)))
    related = corpus_name in CATALOGUE and _collection(corpus_name) in corpora
    return "sibling" if related or _saw(seen, split.pool) else "unrelated"


def shipped_for(language: str) -> list[str]:
    return [name for name in CARDS if (name == MULTILINGUAL) != (language == ENGLISH)]


def auto_sources(
    corpus_name: str, split: Split, entities: str | None, language: str = ENGLISH
) -> dict[str, SavedModel]:
    """For each guideline, the language's best shipped model that saw none of the split's documents.

    The best fit to the declared guidelines comes first. A source that saw only the pool is
    allowed too if there is no other, as on the sources' own corpus.
    """
    models = {n: read_model(n) for n in shipped_for(language) if not n.startswith("default")}
    found: dict[str, str] = {}
    for documents in ((*split.pool, *split.dev, *split.evaluation), split.evaluation):
        for name, model in models.items():
            if not _saw(trained_documents(model), documents):
                found.setdefault(CARDS[name].guidelines.name, name)

    def misfit(name: str) -> tuple[bool, bool]:
        guidelines = CARDS[name].guidelines
        return guidelines.entities != (entities or "all"), guidelines.singletons != split.singletons

    if not found:
        raise ModelError(
            f"every shipped model was trained on documents that {corpus_name} would be scored on"
        )
    return {name: models[name] for name in sorted(found.values(), key=misfit)}


def _corpora(model: SavedModel) -> tuple[str, ...]:
    return model.origin.corpora or (model.trained_on,)


def _saw(seen: frozenset[str], texts: Iterable[Text]) -> bool:
    return any(text.words and document_hash(text) in seen for text in texts)


def _collection(corpus: str) -> str:
    return "gum" if corpus == "ontogum" or corpus.startswith("gum-") else corpus
