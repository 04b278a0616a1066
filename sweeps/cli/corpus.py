"""`corefsweep corpus`: list, fetch, count and convert corpora."""

import json
from pathlib import Path
from typing import Annotated, Literal

from cyclopts import App, Parameter, validators

from coref.corpora import CATALOGUE, Corpus
from coref.corpora.catalogue import Published
from coref.corpora.corpus import corpus_statistics
from coref.corpora.download import write_pins
from coref.corpora.loading import find_entry, read_corpus
from coref.errors import CorpusError
from coref.formats import ReadOptions
from coref.formats.annotated.gap import refuse_gap
from sweeps.cli.flags.inputs import Format, Language, TextColumn
from sweeps.cli.flags.written import check_destination, write_to
from sweeps.terminal import columns

app = App(name="corpus")


@app.command(name="list")
def list_corpora() -> None:
    """Show the corpora that can be given by name.

    Example: `corefsweep corpus list`
    """
    rows = [("Name", "Contents", "Singletons", "Licence", "On disk")] + [
        (name, entry.description, _yes(entry.singletons), entry.licence, _yes(entry.is_present()))
        for name, entry in CATALOGUE.items()
    ]
    print(columns(rows, left=len(rows[0])))


@app.command
def fetch(name: str, /, *more: str) -> None:
    """Download corpora, check their checksums, and show their licences.

    Example: `corefsweep corpus fetch litbank`

    Parameters
    ----------
    name
        A name from `corefsweep corpus list`.
    more
        More names.
    """
    for entry in [find_entry(one) for one in (name, *more)]:
        folder = entry.fetch()
        print(f"{entry.notice}\nReady in {folder}")


@app.command
def pin(name: str, folder: Path, /) -> None:
    """Write the checksums of a corpus that you are adding to the catalogue.

    Example: `corefsweep corpus pin litbank ./litbank`

    Parameters
    ----------
    name
        The name of its data file in coref/corpora/catalogue.
    folder
        A copy of the files at its address, such as a checkout of that commit.
    """
    entry = find_entry(name)
    if not isinstance(entry, Published):
        raise CorpusError(f"{entry.name} comes with the package, and has no files to pin")
    write_pins(entry.checksums, folder.expanduser(), entry.patterns)
    print(f"Files pinned in {entry.checksums}: {len(entry.files)}")


@app.command
def stats(
    corpus: str,
    /,
    *,
    format: Format = None,
    language: Language = None,
    text_column: TextColumn = None,
    as_json: Annotated[bool, Parameter(name="--json")] = False,
) -> None:
    """Count a corpus, and show how it will be split and scored.

    Example: `corefsweep corpus stats litbank --json`

    Parameters
    ----------
    corpus
        A catalogue name, a file or a folder.
    as_json
        Print one JSON object.
    """
    from coref.settings import ModelSettings

    loaded = read_corpus(
        corpus, ReadOptions(format=format, language=language, text_column=text_column)
    )
    width = ModelSettings().max_span_width
    counts = corpus_statistics(loaded.documents, width)
    sizes = dict(zip(("pool", "dev", "test"), map(len, loaded.sides(seed=0)), strict=True))
    if as_json:
        split = {"kind": _split_kind(loaded), **sizes}
        print(
            json.dumps(
                {"name": loaded.name, **counts, "singletons": loaded.singletons, "split": split}
            )
        )
        return
    notes = {
        "singleton_clusters": "scored" if loaded.singletons else "not scored",
        "unreachable_mentions": "never proposed, so they cost recall",
        "too_wide_mentions": f"over {width} words",
    }
    for name, value in counts.items():
        note = f"  ({notes[name]})" if name in notes else ""
        print(f"{name.replace('_', ' '):<24}{value:>10,}{note}")
    parts = ", ".join(f"{size:,} {part}" for part, size in sizes.items())
    print(f"{'split':<24}{_split_kind(loaded):>10}  ({parts})")


@app.command
def convert(
    corpus: str,
    /,
    *,
    to: str,
    output: Path | None = None,
    part: Literal["pool", "dev", "test"] | None = None,
    seed: Annotated[int, Parameter(validator=validators.Number(gte=0))] = 0,
    format: Format = None,
    language: Language = None,
    text_column: TextColumn = None,
) -> None:
    """Write a corpus in another format.

    Example: `corefsweep corpus convert sample-quiz --to conll --output quiz.conll`

    Parameters
    ----------
    corpus
        A catalogue name, a file or a folder.
    to
        `jsonlines`, `conll`, `conllu`, `brat` or `webanno`; or, to read the clusters in their
        text, `html` or `text`.
    output
        The file to write, in place of standard output. For brat and WebAnno, a new folder.
    part
        Write only this part of a sweep's split, as for another system to predict on.
    seed
        The seed of that split.
    """
    check_destination(to, output, corpus)
    options = ReadOptions(format=format, language=language, text_column=text_column)
    loaded = read_corpus(corpus, options)
    refuse_gap(documents := loaded.documents, corpus)
    if part:
        split = loaded.split(seed, "dev" if part == "dev" else "test")
        documents = split.pool if part == "pool" else split.evaluation
    write_to(documents, to, output)


def _split_kind(corpus: Corpus) -> str:
    return "folds" if corpus.folds else "given" if corpus.parts else "seeded"


def _yes(value: bool) -> str:
    return "yes" if value else "no"
