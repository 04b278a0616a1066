"""A corpus of the catalogue: its guidelines, where it is published, its terms and its split."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal

from coref.corpora import download
from coref.corpora.corpus import Corpus, Part
from coref.corpora.download import PinnedFile
from coref.corpora.long_works import at_sections, in_excerpts
from coref.corpora.pins import read_pins
from coref.corpora.sample import read_sample
from coref.document import Document
from coref.formats.files import read_files

_DIVIDERS = {"sections": at_sections, "excerpts": in_excerpts}


@dataclass(frozen=True, kw_only=True)
class Entry:
    name: str
    description: str
    language: str
    singletons: bool
    """Whether its guidelines mark an entity that is mentioned once."""
    entities: Literal["all", "some"] | None = None
    """Whether they mark every type of entity, or people, places and organisations. Or neither."""
    single_people: bool = False
    """Whether those few types are just single people."""
    check_only: bool = False
    """Made to test one kind of link, so that it is no target for a sweep."""
    role: Literal["source", "development", "untouched", "demonstration"]
    """Whether shipped models may learn from it, choices may be made on it, or neither."""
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
        return f"{self.name}: {self.credit}\nLicence: {self.licence}{self._terms}"

    @property
    def _terms(self) -> str:
        if "none stated" in self.licence.lower():
            return ", so treat it as for non-commercial use only"
        return ", for non-commercial use only" if "-NC" in self.licence else ""


@dataclass(frozen=True, kw_only=True)
class Sample(Entry):
    domain: Literal["quiz", "dialogue"]

    def is_present(self) -> bool:
        return True

    def fetch(self) -> Path:
        return Path(__file__).with_name("sample")

    def load(self) -> Corpus:
        return Corpus(self.name, tuple(read_sample(self.domain)), self.singletons, private=False)


@dataclass(frozen=True, kw_only=True)
class Published(Entry):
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
    """How the paths of the dev and test files end. Left out, the seed splits the corpus."""

    @property
    def files(self) -> list[PinnedFile]:
        return read_pins(self.checksums)

    def is_present(self) -> bool:
        root = download.local_folder(self.folder)
        return self.checksums.exists() and all(file.is_intact(root) for file in self.files)

    def fetch(self) -> Path:
        return download.fetch(self.folder, self.address, self.files, self.notice)

    def load(self) -> Corpus:
        root = self.fetch()
        annotated = [root / file.path for file in self.files if not file.path.endswith(".txt")]
        found = {
            file: [part for w in works if w.id not in self.leave_out for part in self._divided(w)]
            for file, works in read_files(root, annotated, self.language).items()
        }
        parts = {file: self._part(file.relative_to(root)) for file in found if self.split}
        corpus = Corpus.of_files(self.name, found, parts, self.singletons, private=False)
        return replace(corpus, divided=bool(self.divide))

    def _divided(self, work: Document) -> list[Document]:
        if not self.divide:
            return [work]
        parts = _DIVIDERS[self.divide](work)
        return parts if self.singletons else [part.without_singletons() for part in parts]

    def _part(self, path: Path) -> Part:
        named = (part for part, patterns in self.split.items() if any(map(path.match, patterns)))
        return next(named, "train")
