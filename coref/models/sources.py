"""Chooses among the source models, and tracks what a model was trained on. Imports no torch."""

from collections.abc import Iterable, Sequence
from typing import Literal

from coref.corpora import CATALOGUE, Corpus, Split, load_corpus
from coref.corpora.migrations import earlier_division
from coref.document import Text
from coref.errors import ModelError
from coref.formats.language import ENGLISH, words_by_language
from coref.models.cards import AUTO, CARDS, CHOOSERS, DEFAULT_C2F, MULTILINGUAL, Variant
from coref.models.migrations import ONTOGUM_HEADS
from coref.models.store import Origin, SavedModel, read_model
from coref.storage import digest

Relation = Literal["unrelated", "sibling", "saw-evaluation"]


def document_hash(text: Text) -> str:
    """A hash of a text's characters, which does not depend on its tokenisation or its id."""
    return digest("".join(text.words))[:12]


def trained_documents(model: SavedModel) -> frozenset[str]:
    """The `document_hash` of each document that the model was trained on.

    A file of format 1 lists none, so they are worked out from its origin where they can be.
    """
    origin = model.origin
    if origin.documents:
        return frozenset(origin.documents)
    if model.fingerprint in ONTOGUM_HEADS:
        return trained_documents(read_model("ontonotes-rules"))
    if origin.trained_on not in CATALOGUE:
        return frozenset()
    corpus = load_corpus(origin.trained_on)
    everything = Split(corpus.documents, (), (), corpus.singletons)
    saw_all = origin.data == everything.fingerprint
    pool = everything.pool if saw_all else earlier_division(corpus, origin.seed).pool
    return frozenset(map(document_hash, pool))


def with_lineage(origin: Origin, parent: SavedModel | None, texts: Iterable[Text]) -> Origin:
    """`origin`, with the documents, corpora and languages of `texts` and of `parent` filled in."""
    texts = list(texts)
    documents = {*map(document_hash, texts), *(trained_documents(parent) if parent else ())}
    corpora = {origin.trained_on, *(_corpora(parent) if parent else ())} & CATALOGUE.keys()
    commonest = dict(words_by_language(texts).most_common(1))
    languages = {*commonest, *(parent.origin.languages if parent else ())}
    lineage = {"documents": documents, "corpora": corpora, "languages": languages or {ENGLISH}}
    return origin.model_copy(update={key: tuple(sorted(own)) for key, own in lineage.items()})


def relation(model: SavedModel, corpus_name: str, split: Split) -> Relation:
    """Whether the model trained on the split's scored documents, is a sibling, or is unrelated.

    A sibling was trained on the same corpus, and so knows its annotators' habits.
    """
    seen = trained_documents(model)
    if _saw(seen, split.evaluation):
        return "saw-evaluation"
    corpora = set(map(_collection, _corpora(model)))
    related = corpus_name in CATALOGUE and _collection(corpus_name) in corpora
    return "sibling" if related or _saw(seen, split.pool) else "unrelated"


def shipped_for(language: str) -> list[str]:
    """The names that `default` and `auto` choose among, those with more training data first."""
    return [name for name in CARDS if (name == MULTILINGUAL) == (language != ENGLISH)]


def fitting_sources(
    entities: str | None = None,
    singletons: bool | None = None,
    language: str = ENGLISH,
    splits: Sequence[Split] = (),
) -> list[str]:
    """The name of the language's best shipped model for each set of guidelines.

    The first fits the given guidelines best, and is what `default` means. The entities matter
    more than the singletons, and what is not said is taken to be marked.

    No model was trained on a document that one of `splits` scores, so the list may be empty. One
    that was trained on their other documents is taken only where its guidelines have no other.

    >>> fitting_sources()[0], fitting_sources("some", False)[0], fitting_sources(language="de")
    ('general', 'general-people-places', ['multilingual'])
    """
    scored = [document for split in splits for document in split.evaluation]
    others = [document for split in splits for document in (*split.pool, *split.dev)]
    found: dict[str, str] = {}
    for unseen in ([*others, *scored], scored):
        for name in shipped_for(language):
            if not (unseen and _saw(trained_documents(read_model(name)), unseen)):
                found.setdefault(CARDS[name].guidelines.name, name)

    def misfit(name: str) -> tuple[bool, bool]:
        own = CARDS[name].guidelines
        return own.entities != (entities or "all"), own.singletons != (singletons is not False)

    return sorted(found.values(), key=misfit)


def choose_sources(
    model: str,
    entities: str | None = None,
    singletons: bool | None = None,
    language: str = ENGLISH,
    splits: Sequence[Split] = (),
) -> dict[str, SavedModel]:
    """The models that a user's `--model` stands for, by name.

    `auto` gives those of `fitting_sources`, `default` the first of them, and `default-c2f` its C2F
    variant. Any other name or path gives that model. Raises `ModelError` if there is none.

    >>> [*choose_sources("default-c2f", "people")], [*choose_sources("characters", "all")]
    (['general-characters-c2f'], ['characters'])
    """
    if model not in CHOOSERS:
        return {model: read_model(model)}
    if not (names := fitting_sources(entities, singletons, language, splits)):
        raise ModelError("every shipped model was trained on documents that would be scored")
    if model != AUTO:
        names = [Variant(names[0], "c2f" if model == DEFAULT_C2F else "icoref").name]
    return {name: read_model(name) for name in names}


def marked_entities(corpus: Corpus) -> str | None:
    """Which entities a catalogue corpus marks: `all`, `some` or `people`. None for a user's own."""
    if corpus.private:
        return None
    entry = CATALOGUE[corpus.name]
    return "people" if entry.single_people else entry.entities


def _corpora(model: SavedModel) -> tuple[str, ...]:
    return model.origin.corpora or (model.trained_on,)


def _saw(seen: frozenset[str], texts: Iterable[Text]) -> bool:
    return any(text.words and document_hash(text) in seen for text in texts)


def _collection(corpus: str) -> str:
    return CATALOGUE[corpus].collection if corpus in CATALOGUE else corpus
