"""The corpora that have names: where each is published, on what terms, and how it is split."""

import json
import re
from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Literal

from coref.corpora import download
from coref.corpora.corpus import Corpus, Part
from coref.corpora.download import PinnedFile
from coref.corpora.long_works import at_sections, in_excerpts
from coref.corpora.parts import parts_by_name
from coref.corpora.sample import read_sample
from coref.document import Document
from coref.formats.files import read_files
from coref.formats.text import read_text

_GUM_SPLITS = "splits.md"
_GUM_DEV = {
    *("byron", "emperor", "grounded", "risk", "cyclone", "gaming", "homeopathic", "iodine"),
    *("impeachment", "inauguration", "governments", "labor"),
}
_GUM_TEST = {
    *("dvorak", "jespersen", "lambada", "retirement", "hill", "libertarian", "nasa", "sensitive"),
    *("austria", "newzealand", "chemistry", "union"),
}
_LITBANK_DEV = {44, 60, 158, 208, 351, 768, 940, 2814, 6053, 15265}
_LITBANK_TEST = {238, 271, 711, 730, 1023, 1155, 1661, 2807, 6593, 16357}


@dataclass(frozen=True, kw_only=True)
class Entry:
    name: str
    description: str
    licence: str
    credit: str
    singletons: bool = True
    entities: Literal["all", "some"] | None = "all"
    """Whether its guidelines mark every type of entity."""
    single_people: bool = False
    """Whether those few types are just single people."""
    language: str = "en"

    @property
    def notice(self) -> str:
        terms = ", for non-commercial use only" if "-NC" in self.licence else ""
        return f"{self.name}: {self.credit}\nLicence: {self.licence}{terms}"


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
    folder: str
    """Its folder in a mirror, and its key in checksums.json."""
    address: str
    prefix: str = ""
    """Only files whose names start with this belong to the corpus."""
    parts: Callable[[Path, Collection[Path]], dict[Path, Part]] | None = None
    divide: Callable[[Document], list[Document]] | None = None
    """How each long work becomes several documents."""

    @property
    def files(self) -> list[PinnedFile]:
        return [
            PinnedFile(f"{directory}/{name}".lstrip("/"), size, sha256)
            for directory, files in _checksums()[self.folder].items()
            for name, (size, sha256) in files.items()
            if name.startswith(self.prefix)
        ]

    def is_present(self) -> bool:
        root = download.local_folder(self.folder)
        return all(file.is_intact(root) for file in self.files)

    def fetch(self) -> Path:
        return download.fetch(self.folder, self.address, self.files, self.notice)

    def load(self) -> Corpus:
        root = self.fetch()
        annotated = [root / f.path for f in self.files if not f.path.endswith((".md", ".txt"))]
        found = read_files(root, annotated)
        parts = self.parts(root, found) if self.parts else {}
        if self.divide:
            found = {
                file: [
                    part if self.singletons else part.without_singletons()
                    for work in works
                    for part in self.divide(work)
                ]
                for file, works in found.items()
            }
        corpus = Corpus.of_files(self.name, found, parts, self.singletons, private=False)
        return replace(corpus, divided=bool(self.divide))


@cache
def _checksums() -> dict[str, dict[str, dict[str, tuple[int, str]]]]:
    """Corpus, then directory, then file name, then size and SHA-256."""
    return json.loads(Path(__file__).with_name("checksums.json").read_bytes())


def _litbank_parts(root: Path, files: Collection[Path]) -> dict[Path, Part]:
    """The first of the ten published folds, by Project Gutenberg number."""
    numbers = {file: int(file.name.partition("_")[0]) for file in files}
    return {
        file: "dev" if number in _LITBANK_DEV else "test" if number in _LITBANK_TEST else "train"
        for file, number in numbers.items()
    }


def _openboek_parts(root: Path, files: Collection[Path]) -> dict[Path, Part]:
    """Ours: the first three by name. It is fixed, so that a shipped model can learn the rest."""
    return {file: "test" if place < 3 else "train" for place, file in enumerate(sorted(files))}


def _gum_parts(root: Path, files: Collection[Path]) -> dict[Path, Part]:
    sections = re.findall(r"^## (\w+)$([^#]*)", read_text(root / _GUM_SPLITS), re.MULTILINE)
    part_of = {name: part for part, names in sections for name in names.split()}
    return {file: part_of[file.stem] for file in files}


def _gum_source_parts(root: Path, files: Collection[Path]) -> dict[Path, Part]:
    """As GUM's own list has them, which is published beside OntoGUM."""
    titles = {file: file.stem.rpartition("_")[2] for file in files}
    return {
        file: "dev" if title in _GUM_DEV else "test" if title in _GUM_TEST else "train"
        for file, title in titles.items()
    }


def _github(repository: str, commit: str) -> str:
    return f"https://raw.githubusercontent.com/{repository}/{commit}"


_GUM_ADDRESS = _github("amir-zeldes/gum", "72ce5ac14978a324c2fd18d49484e65292cbe316")
_GUM_CREDIT = "Amir Zeldes and the GUM annotators, https://gucorpling.org/gum/"
_GUM_GENRES = {
    "academic": ("Research papers", "CC BY 4.0"),
    "court": ("Court hearings", "CC BY 4.0"),
    "essay": ("Essays", "CC BY-NC-SA 4.0"),
    "fiction": ("Fiction", "CC BY-NC-SA 3.0"),
    "letter": ("Letters", "CC BY-NC-SA 4.0"),
    "podcast": ("Podcasts", "CC BY-NC-SA 4.0"),
    "vlog": ("Video blogs", "CC BY"),
    "voyage": ("Travel guides", "CC BY-SA 3.0"),
    "whow": ("How-to guides", "CC BY-NC-SA 3.0"),
}
_FRENCH_ADDRESS = _github(
    "boberle/coreference_databases", "e396e6fe353ddd6c9039294c13f1e86231cb39b1"
)
_FRENCH_CREDIT = "converted by Bruno Oberle, https://github.com/boberle/coreference_databases"
_SAMPLE_CREDIT = "model-written and model-labelled for corefsweep"

_ENTRIES: list[Sample | Published] = [
    Sample(
        name="sample-quiz",
        description="Quiz questions (sample)",
        licence="Apache-2.0",
        credit=_SAMPLE_CREDIT,
        domain="quiz",
    ),
    Sample(
        name="sample-dialogue",
        description="Dialogue (sample)",
        licence="Apache-2.0",
        credit=_SAMPLE_CREDIT,
        domain="dialogue",
    ),
    Published(
        name="ontogum",
        description="Six genres, OntoNotes rules",
        licence="CC BY, CC BY-SA",
        credit=_GUM_CREDIT,
        singletons=False,
        folder="ontogum",
        address=_GUM_ADDRESS,
        parts=_gum_parts,
    ),
    Published(
        name="gum-source",
        description="The same texts, GUM's rules",
        licence="CC BY, CC BY-SA",
        credit=_GUM_CREDIT,
        folder="gum-source",
        address=_GUM_ADDRESS,
        parts=_gum_source_parts,
    ),
    Published(
        name="litbank",
        description="Novels",
        licence="CC BY 4.0",
        credit="David Bamman, Olivia Lewke and Anya Mansoor, https://github.com/dbamman/litbank",
        entities="some",
        folder="litbank",
        address=_github("dbamman/litbank", "3e50db0ffc033d7ccbb94f4d88f6b99210328ed8"),
        parts=_litbank_parts,
    ),
    *(
        Published(
            name=f"gum-{genre}",
            description=description,
            licence=licence,
            credit=_GUM_CREDIT,
            folder="gum",
            address=_GUM_ADDRESS,
            prefix=f"GUM_{genre}_",
        )
        for genre, (description, licence) in _GUM_GENRES.items()
    ),
    Published(
        name="friends",
        description="TV dialogue",
        licence="Apache-2.0",
        credit="Emory NLP, https://github.com/emorynlp/character-identification",
        entities="some",
        single_people=True,
        folder="friends",
        address=_github(
            "emorynlp/character-identification", "5c47347aeff7ff8a16460b6f38637bc47a2efa1b"
        ),
        parts=parts_by_name,
    ),
    Published(
        name="gicoref",
        description="Gender-inclusive writing",
        licence="BSD-3-Clause",
        credit="Yang Trista Cao and Hal Daumé III, https://github.com/TristaCao/into_inclusivecoref",
        entities="some",
        folder="gicoref",
        address=_github(
            "TristaCao/into_inclusivecoref", "1121bef66c84f28caca0e171caa47873c92a7005"
        ),
    ),
    Published(
        name="mudoco",
        description="Assistant dialogues",
        licence="CC BY-NC 4.0",
        credit="Facebook Research, https://github.com/facebookresearch/mudoco",
        singletons=False,
        entities=None,
        folder="mudoco",
        address=_github("facebookresearch/mudoco", "da9f4e798baeb9cc48c460a80384f97560779dcd"),
        parts=parts_by_name,
    ),
    Published(
        name="craft",
        description="Biomedical papers",
        licence="CC BY 3.0",
        credit="Cohen et al. (2017), https://github.com/UCDenver-ccp/CRAFT",
        singletons=False,
        folder="craft",
        address=_github("UCDenver-ccp/CRAFT", "2abe82b8bb8089448b84937d5f61d8c218011322"),
        divide=at_sections,
    ),
    Published(
        name="openboek",
        description="Dutch novels",
        licence="CC BY 4.0",
        credit="Andreas van Cranenburgh and Gertjan van Noord, https://github.com/andreasvc/openboek",
        language="nl",
        folder="openboek",
        address=_github("andreasvc/openboek", "23f79692e336e073792cdf870341643c71335f4c"),
        parts=_openboek_parts,
        divide=in_excerpts,
    ),
    Published(
        name="potsdam",
        description="German commentary",
        licence="CC BY-NC-SA 4.0",
        credit="Peter Bourgonje and Manfred Stede, https://github.com/PeterBourgonje/pcc2.2",
        language="de",
        folder="potsdam",
        address=_github("PeterBourgonje/pcc2.2", "8fdbe67ead5d33886f913f2416ba3f56ed6069e5"),
    ),
    Published(
        name="democrat",
        description="French writing",
        licence="CC BY-SA 4.0",
        credit=f"Landragin (2016), {_FRENCH_CREDIT}",
        language="fr",
        folder="democrat",
        address=_FRENCH_ADDRESS,
        parts=parts_by_name,
    ),
    Published(
        name="ancor",
        description="French speech",
        licence="CC BY-NC-SA 4.0",
        credit=f"Muzerelle et al. (2014), {_FRENCH_CREDIT}",
        language="fr",
        folder="ancor",
        address=_FRENCH_ADDRESS,
        parts=parts_by_name,
    ),
]

CATALOGUE = {entry.name: entry for entry in _ENTRIES}
