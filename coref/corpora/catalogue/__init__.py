"""The corpora that have names. Each is a file NAME.toml here, whose keys are an entry's fields.

NAME.tsv holds its files' checksums, and `corefsweep corpus pin` writes it.
"""

import tomllib
from pathlib import Path

from coref.corpora.entries import Published, Sample


def read_entry(path: Path) -> Sample | Published:
    fields = {"name": path.stem, **tomllib.loads(path.read_text(encoding="utf-8"))}
    if "address" not in fields:
        return Sample(**fields)
    return Published(**{"folder": path.stem, **fields}, checksums=path.with_suffix(".tsv"))


_ENTRIES = map(read_entry, Path(__file__).parent.glob("*.toml"))

CATALOGUE = {
    entry.name: entry
    for entry in sorted(_ENTRIES, key=lambda entry: (isinstance(entry, Published), entry.name))
}
