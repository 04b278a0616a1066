"""The corpora that have names. Each is a file NAME.toml here, with a `CatalogueEntry`'s fields.

NAME.tsv holds the checksums of the corpus's files, and `corefsweep corpus pin` writes it.
"""

import re
import tomllib
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import chain, pairwise
from pathlib import Path
from typing import Literal

from coref.corpora import download, sample
from coref.corpora.corpus import Corpus, Part, part_of_each
from coref.document import Document
from coref.formats import as_raw, read_files

_HEADING = re.compile(r"^(?!Figure|Table)(?:.{0,200}[^.\s]|.{1,80}\.)\n+(?=.{250})", re.MULTILINE)
"""A short line above a paragraph. A caption stays with the section that it interrupts."""
_FEWEST_WORDS = {"sections": 600, "excerpts": 1500}
"""A part of a long work ends at the first heading, or sentence, after this many words."""


@dataclass(frozen=True, kw_only=True)
class CatalogueEntry:
    """A named corpus: its guidelines, its use in this project, and its terms."""

    name: str
    description: str
    language: str
    singletons: bool
    """Whether its guidelines mark an entity that is mentioned once."""
    entities: Literal["all", "some"] | None = None
    """Whether they mark all types of entity, or only some: people, places and organisations."""
    single_people: bool = False
    """Whether they mark individual people only."""
    check_only: bool = False
    """Whether it tests one kind of link, and so is no target for a sweep."""
    role: Literal["source", "development", "untouched", "demonstration"]
    """Shipped models may learn from a `source`, and choices may be made on `development`."""
    collection: str
    """The same for all the corpora that one team annotated."""
    licence: str
    credit: str

    @property
    def is_restricted(self) -> bool:
        """Whether its licence forbids commercial use, or it states none."""
        return bool(self._terms)

    @property
    def notice(self) -> str:
        """The credit and the licence, as shown before a download."""
        return f"{self.name}: {self.credit}\nLicence: {self.licence}{self._terms}"

    @property
    def _terms(self) -> str:
        if "none stated" in self.licence.lower():
            return ", so treat it as for non-commercial use only"
        return ", for non-commercial use only" if "-NC" in self.licence else ""


@dataclass(frozen=True, kw_only=True)
class Sample(CatalogueEntry):
    """A corpus that comes with the package."""

    domain: Literal["quiz", "dialogue"]

    def is_present(self) -> bool:
        return True

    def fetch(self) -> Path:
        return sample.FOLDER

    def load(self) -> Corpus:
        documents = tuple(sample.read_sample(self.domain))
        return Corpus(self.name, documents, self.singletons, private=False)


@dataclass(frozen=True, kw_only=True)
class Published(CatalogueEntry):
    """A corpus that is downloaded on first use."""

    address: str
    """Where its files are, at a fixed commit."""
    folder: str
    """Its folder in a mirror. Left out of the data file, it is the name."""
    patterns: list[str]
    """Which files below the address get pinned. A .txt file is the text of another."""
    checksums: Path
    leave_out: list[str] = field(default_factory=list)
    """The ids of documents that are no part of the corpus."""
    divide: Literal["sections", "excerpts"] | None = None
    """How each long work becomes several documents."""
    split: dict[Part, list[str]] = field(default_factory=dict)
    """Patterns for the paths of the dev and test files. Left out, the seed splits the corpus."""

    @property
    def files(self) -> list[download.PinnedFile]:
        return download.read_pins(self.checksums)

    def is_present(self) -> bool:
        root = download.local_folder(self.folder)
        return self.checksums.exists() and all(file.is_intact(root) for file in self.files)

    def fetch(self) -> Path:
        """Download any missing files, and return their folder. Raises CorpusError."""
        return download.fetch(self.folder, self.address, self.files, self.notice)

    def load(self) -> Corpus:
        """Fetch and read the corpus. Raises CorpusError."""
        root = self.fetch()
        annotated = [root / file.path for file in self.files if not file.path.endswith(".txt")]
        found = {
            file: [part for w in works if w.id not in self.leave_out for part in self._documents(w)]
            for file, works in read_files(root, annotated, self.language).items()
        }
        parts = {file: self._part(file.relative_to(root)) for file in found if self.split}
        corpus = Corpus(self.name, tuple(chain(*found.values())), self.singletons, private=False)
        return replace(corpus, parts=part_of_each(found, parts), divided=bool(self.divide))

    def _documents(self, work: Document) -> Iterator[Document]:
        if not self.divide:
            yield work
            return
        for number, cut in enumerate(pairwise([*_cuts(work, self.divide), len(work.words)]), 1):
            part = replace(work.excerpt(range(*cut)), id=f"{work.id}_part{number}", original=None)
            yield part if self.singletons else part.without_singletons()

    def _part(self, path: Path) -> Part:
        named = (part for part, patterns in self.split.items() if any(map(path.match, patterns)))
        return next(named, "train")


def _cuts(work: Document, divide: Literal["sections", "excerpts"]) -> list[int]:
    """The words at which a long work's parts start. No mention is cut, and no part is tiny."""
    *starts, length = work.sentence_starts
    if divide == "sections":
        raw = as_raw(work)
        characters = [raw.characters[word][0] for word in starts]
        headings = _HEADING.finditer(raw.source)
        starts = [work.sentence_starts[bisect_left(characters, one.start())] for one in headings]
    spans = [span for cluster in work.clusters for span in cluster]
    cuts, fewest = [0], _FEWEST_WORDS[divide]
    for word in starts:
        is_due = word - cuts[-1] >= fewest and 2 * (length - word) >= fewest
        if is_due and not any(start < word <= end for start, end in spans):
            cuts.append(word)
    return cuts


def read_entry(path: Path) -> Sample | Published:
    """Read a corpus's .toml file."""
    fields = {"name": path.stem, **tomllib.loads(path.read_text(encoding="utf-8"))}
    if "address" not in fields:
        return Sample(**fields)
    return Published(**{"folder": path.stem, **fields}, checksums=path.with_suffix(".tsv"))


_ENTRIES = map(read_entry, Path(__file__).parent.glob("*.toml"))

CATALOGUE = {
    entry.name: entry
    for entry in sorted(_ENTRIES, key=lambda entry: (isinstance(entry, Published), entry.name))
}
