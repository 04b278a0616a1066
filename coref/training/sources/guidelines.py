"""The training texts, each annotated under as many guidelines as can be had for it."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field

from coref.corpora import CATALOGUE, load_corpus
from coref.document import Cluster, Document, Span, Text
from coref.english import FUNCTION_WORDS
from coref.formats.annotated.gap import GapExample
from coref.training.partial_annotation import EVERYTHING, PartialAnnotation, most_recent_antecedents
from coref.training.sources.treebank import Mention, Parse, read_parse

Clusters = tuple[Cluster, ...]

_RENAMING = {",", "(", ":", "`", "``", "-", "--", "as", "is", "was", "named", "called", "born"}
"""A name after one of these may be another name of what came before."""


@dataclass(frozen=True)
class Annotated:
    """A training text, with its clusters under one or more sets of guidelines."""

    text: Text
    clusters: dict[str, Clusters]
    """The clusters, by the name of their guidelines."""
    mentions: dict[Span, Mention] = field(default_factory=dict)
    language: str = "en"
    is_complete: bool = True
    """If false, other mentions are unlabelled, and so is the link of each cluster's first."""
    new: frozenset[Span] = frozenset()
    """Where labels are not complete, the first mentions that are known to have no antecedent."""

    @property
    def heads(self) -> dict[Span, int]:
        return {span: mention.head for span, mention in self.mentions.items()}

    def annotation(self, guideline: str) -> PartialAnnotation:
        links = most_recent_antecedents(self.clusters[guideline])
        if self.is_complete:
            return PartialAnnotation(self.text, links, complete=EVERYTHING)
        firsts = frozenset(span for span, antecedent in links.items() if not antecedent) - self.new
        known = {span: links[span] for span in links.keys() - firsts}
        return PartialAnnotation(self.text, known, unlinked=firsts)


def gum() -> Iterator[Annotated]:
    """Yield GUM's pool under four guidelines: two published, two derived from types and parses."""
    ontonotes = {document.id: document for document in load_corpus("ontogum").documents}
    for each in _derived("gum-source", load_corpus("gum-source").split(seed=0).pool):
        each.clusters["ontonotes-rules"] = ontonotes[each.text.id].clusters
        yield each


def genre(name: str) -> Iterator[Annotated]:
    """Yield all of another genre of GUM, for which there is no OntoNotes layer here."""
    return _derived(f"gum-{name}", load_corpus(f"gum-{name}").documents)


def _derived(name: str, documents: Sequence[Document]) -> Iterator[Annotated]:
    folder = CATALOGUE[name].fetch() / "dep"
    for document in documents:
        parse = read_parse(folder / f"{document.id}.conllu")
        clusters = {
            "all-entities": document.clusters,
            "people-places": people_and_places(document, parse),
            "characters": characters(document, parse),
        }
        yield Annotated(document.text, clusters, parse.mentions)


def published(name: str, guideline: str) -> Iterator[Annotated]:
    """Yield the pool of a corpus with a fixed test set, with its own clusters as `guideline`."""
    for document in load_corpus(name).split(seed=0).pool:
        yield Annotated(document.text, {guideline: document.clusters}, {}, CATALOGUE[name].language)


def gap() -> Iterator[Annotated]:
    """The rows of GAP's development file whose pronoun has a name. A mention is the bare name."""
    for document in CATALOGUE["gap"].load().sides(seed=0).pool:
        question, words = document.original, document.words
        assert isinstance(question, GapExample)
        if any(question.answers):
            (first, last), other = question.names[:: 1 if question.answers[0] else -1]
            # A name that follows its pronoun has often been given before it too.
            name, earlier = words[first : last + 1], range(min(first, question.pronoun[0]))
            if first > question.pronoun[0]:
                first = next((at for at in earlier if words[at : at + len(name)] == name), first)
            spans = [(first, first + len(name) - 1), question.pronoun]
            clusters = (tuple(sorted(spans)), *([] if other in spans else [(other,)]))
            new = frozenset(c[0] for c in clusters if is_new_name(words, c[0]))
            yield Annotated(document.text, {"characters": clusters}, is_complete=False, new=new)


def is_new_name(words: Sequence[str], span: Span) -> bool:
    """Whether the span is a name that starts an entity: none of its words came before.

    GAP labels only a pronoun's link. With nothing to keep names apart, a model would merge them.

    >>> words = "Ann met Al Roe , Kit , and Roe saw her".split()
    >>> [is_new_name(words, span) for span in [(0, 0), (2, 3), (5, 5), (8, 8), (10, 10)]]
    [True, True, False, False, False]
    """
    before, name = words[: span[0]], words[span[0] : span[1] + 1]
    is_name = all(word.istitle() and word.lower() not in FUNCTION_WORDS for word in name)
    return is_name and _RENAMING.isdisjoint(before[-1:]) and {*name}.isdisjoint(before)


def people_and_places(document: Document, parse: Parse) -> Clusters:
    """The clusters of people, places and organisations. Appositives and predicates stay alone."""

    def without_possessive(span: Span) -> Span:
        start, end = span
        return start, end - (end > start and parse.words[end].tag == "POS")

    clusters: list[list[Span]] = []
    for cluster in _of_types(document, parse, ("person", "place", "organization")):
        alone = [span for span in cluster if parse.mentions[span].link in ("appos", "pred")]
        clusters += [[span for span in cluster if span not in alone], *([span] for span in alone)]
    return _respanned(clusters, without_possessive)


def characters(document: Document, parse: Parse) -> Clusters:
    """The clusters of single people, with each mention cut to a name, or else to its head word."""
    words = parse.words

    def is_plural(span: Span) -> bool:
        head = parse.mentions[span].head
        joined = any(w.parent == head and w.relation == "conj" for w in words[head : span[1] + 1])
        return words[head].plural or joined

    def name_or_head(span: Span) -> Span:
        start = end = head = parse.mentions[span].head
        while end < span[1] and (words[end + 1].parent, words[end + 1].relation) == (head, "flat"):
            end += 1
        return start, end

    people = _of_types(document, parse, ("person",))
    return _respanned([c for c in people if not any(map(is_plural, c))], name_or_head)


def _of_types(document: Document, parse: Parse, types: tuple[str, ...]) -> list[list[Span]]:
    clusters = ([s for s in cluster if s in parse.mentions] for cluster in document.clusters)
    return [
        cluster
        for cluster in clusters
        if cluster
        and Counter(parse.mentions[s].type for s in cluster).most_common(1)[0][0] in types
    ]


def _respanned(clusters: list[list[Span]], change: Callable[[Span], Span]) -> Clusters:
    """Apply `change` to each span. A span that two clusters come to share stays with the first."""
    owners: dict[Span, int] = {}
    for number, cluster in enumerate(clusters):
        for span in cluster:
            owners.setdefault(change(span), number)
    changed = (sorted(s for s, owner in owners.items() if owner == n) for n in range(len(clusters)))
    return tuple(tuple(cluster) for cluster in changed if cluster)
