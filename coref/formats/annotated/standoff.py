"""What annotation tools' exports share: mentions in characters, and labelled links between them."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable, Mapping
from itertools import accumulate, pairwise
from typing import NamedTuple, TypeVar

from coref.document import Document
from coref.formats.input_file import InputFile
from coref.formats.raw.characters import read_raw
from coref.formats.raw.tokeniser import Stretch

_IDENTITY = re.compile(
    r"(?i)co-?r[eé]f|koref|ident|anaph|anaf|cataph|antec|same|equiv|equal|alias|refer|pronoun|"
    r"^(?:ana|cata|ref|link|chain)$"
)
_OTHER = re.compile(r"(?i)bridg|split|part|member|subset|element|near|non|^not|assoc")
_NUMBERED = re.compile(r"(?i)(?:cluster|chain|coref|entity)[-_ ]?[0-9]+")

Key = TypeVar("Key", bound=Hashable)


def names_identity(label: str) -> bool:
    """Whether a link's label says that its two ends corefer.

    >>> [names_identity(label) for label in ("Coref", "anaphoric", "bridge:ident", "Works_At")]
    [True, True, False, False]
    """
    return bool(_IDENTITY.search(label)) and not names_other_anaphora(label)


def names_other_anaphora(label: str) -> bool:
    """Whether a link's label names a looser relation than identity, such as bridging."""
    return bool(_OTHER.search(label))


def names_cluster(label: str) -> bool:
    """Whether a mention's label is plainly the number of its cluster, as `Cluster12` is."""
    return bool(_NUMBERED.fullmatch(label))


def clusters_of(
    mentions: Iterable[Key],
    places: Mapping[Key, Stretch],
    links: Iterable[tuple[Key, Key]],
    related: Collection[Key] = (),
) -> list[list[Stretch | None]]:
    """The places of each group of linked mentions, with None for what the reader dropped.

    None stands for a mention with no place, or for the partner of a mention in `related`, which is
    linked by another kind of anaphora.
    """
    return [
        [places.get(key) for key in group] + [None for key in group if key in related]
        for group in connected(mentions, links)
    ]


def connected(items: Iterable[Key], links: Iterable[tuple[Key, Key]]) -> list[list[Key]]:
    """Group the items that links join, directly or not. Groups keep the order of `items`."""
    if not (links := [(one, other) for one, other in links if one != other]):
        return [[item] for item in items]
    from scipy.cluster.hierarchy import DisjointSet  # It takes half a second to import.

    joined, groups = DisjointSet(items), defaultdict(list)
    for link in links:
        joined.merge(*link)
    for item in joined:
        groups[joined[item]].append(item)
    return list(groups.values())


class QuotedMention(NamedTuple):
    """A mention as a file gives it: by its offsets, and by the words that should be there."""

    line: int
    label: str
    fragments: list[Stretch]
    quoted: str


def stretches_of(
    mentions: Mapping[str, QuotedMention], source: str, file: InputFile
) -> dict[str, Stretch]:
    """Where each mention is in the text. Discontinuous ones are dropped, and counted."""
    place = _places(source, list(mentions.values()), file)
    stretches: dict[str, Stretch] = {}
    for name, mention in mentions.items():
        fragments = sorted((place(start), place(end)) for start, end in mention.fragments)
        # brat itself breaks a mention where a line ends.
        if any(source[end:start].strip() for (_, end), (start, _) in pairwise(fragments)):
            file.repaired(mention.line, "discontinuous mentions dropped")
        else:
            stretches[name] = (fragments[0][0], fragments[-1][1])
    return stretches


def check_boundaries(text: str, mentions: Iterable[Stretch], line: int, file: InputFile) -> None:
    """Report offsets that cut most mentions inside a word, as when they count words."""

    def is_inside(offset: int) -> bool:
        pair = text[max(offset - 1, 0) : offset + 1]
        return len(pair) == 2 and pair.isascii() and pair.isalpha()

    cut = [is_inside(start) or is_inside(end) for start, end in mentions]
    if sum(cut) > max(1, len(cut) / 2):
        file.unread_annotation(
            line,
            'most mentions start or end inside a word; with "text", offsets count characters, '
            "and the end is exclusive",
        )


def _places(source: str, mentions: list[QuotedMention], file: InputFile) -> Callable[[int], int]:
    """A function from the file's offsets to ours. The quoted words show how its tool counted.

    The tool may have counted a byte-order mark, or two characters for a line's end or an emoji.
    """
    fewest: list[QuotedMention] | None = None
    for mark, newline, emoji in ((m, n, e) for m in (0, 1) for n in (1, 2) for e in (1, 2)):
        sizes = (newline if c == "\n" else emoji if c > "\uffff" else 1 for c in source)
        offsets = list(accumulate(sizes, initial=mark))

        def place(offset: int, offsets: list[int] = offsets) -> int:
            return bisect_left(offsets, offset)

        wrong = [mention for mention in mentions if not _is_quoted(mention, source, place)]
        if not wrong:
            return place
        fewest = min(fewest or wrong, wrong, key=len)
    raise file.error(
        fewest[0].line if fewest else 1,
        "the text at these offsets is not what the line quotes; was the text edited?",
    )


def _is_quoted(mention: QuotedMention, source: str, place: Callable[[int], int]) -> bool:
    pieces = [source[place(start) : place(end)] for start, end in mention.fragments]
    return not mention.quoted or "".join("".join(pieces).split()) == "".join(mention.quoted.split())


class LabelledSpan(NamedTuple):
    stretch: Stretch
    labels: list[str]


LabelledSpans = dict[Hashable, LabelledSpan]


class Relation(NamedTuple):
    one: Hashable
    other: Hashable
    labels: list[str]

    @property
    def is_coreference(self) -> bool:
        """A relation with no label is taken for coreference."""
        return not self.labels or any(map(names_identity, self.labels))


def read_linked(
    file: InputFile,
    line: int,
    id: str,
    text: str,
    spans: LabelledSpans,
    relations: Iterable[Relation],
) -> Document:
    """Make a document whose clusters follow identity relations, and labels such as `Cluster3`.

    If no document of the whole reading has a link, `Repairs.check_links` refuses the export.
    """
    labelled = ((key, label) for key, span in spans.items() for label in span.labels)
    links = links_by_label(pair for pair in labelled if names_cluster(pair[1]))
    related: set[Hashable] = set()
    cause = "the export has spans and no links; draw relations named Coreference, and export them"
    for relation in relations:
        if not spans.keys() >= {relation.one, relation.other}:
            raise file.error(line, "a relation names a span that the document does not have")
        if relation.is_coreference:
            links.append((relation.one, relation.other))
            continue
        label = relation.labels[0][:40]
        cause = f"no relation is coreference by its name; rename {label} to Coreference"
        file.repaired(line, f"relations ignored, as {label} is not coreference")
        if names_other_anaphora(label):
            related |= {relation.one, relation.other}
    file.repairs.has_links |= bool(links)
    if spans and not file.options.format:
        file.repairs.unlinked = file.repairs.unlinked or file.error(line, cause)
    stretches = {key: span.stretch for key, span in spans.items()}
    check_boundaries(text, stretches.values(), line, file)
    return read_raw(file, line, id, text, clusters_of(spans, stretches, links, related))


def links_by_label(labelled: Iterable[tuple[Key, str]]) -> list[tuple[Key, Key]]:
    """Link each mention to the next one that has the same label."""
    by_label = defaultdict(list)
    for key, label in labelled:
        by_label[label].append(key)
    return [link for keys in by_label.values() for link in pairwise(keys)]
