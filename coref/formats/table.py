"""Every format, by the name that `--format` and `--to` take.

A new format is a module and a line here. The module has these functions:

- `recognises(file)` and `read(file)`, which yields documents. A layout of JSON objects has
  `recognises(record)` and `read(record, line, file)` instead.
- Optionally `write(documents)`, which yields the lines of one file.
- Optionally `write_folder(documents_by_name)`, which yields the name and text of each file.
"""

from dataclasses import dataclass
from importlib import import_module
from types import ModuleType

from coref.errors import SettingsError


@dataclass(frozen=True)
class Format:
    module_name: str
    is_json: bool = False

    @property
    def module(self) -> ModuleType:
        """Imported on first use, since reading CoNLL should not wait for pydantic."""
        return import_module(f"coref.formats.{self.module_name}")

    @property
    def writes_file(self) -> bool:
        return hasattr(self.module, "write")

    @property
    def writes_folder(self) -> bool:
        return hasattr(self.module, "write_folder")


# Where several recognise a file, the first one reads it.
FORMATS = {
    "friends": Format("friends", is_json=True),
    "preco": Format("preco", is_json=True),
    "hf-ontonotes": Format("hf_ontonotes", is_json=True),
    "maverick": Format("maverick", is_json=True),
    "wl-coref": Format("wl_coref", is_json=True),
    "tne": Format("tne", is_json=True),
    "reciperef": Format("reciperef", is_json=True),
    "label-studio": Format("label_studio", is_json=True),
    "doccano": Format("doccano", is_json=True),
    "prodigy": Format("prodigy", is_json=True),
    "jsonlines": Format("jsonlines", is_json=True),
    "fastcoref": Format("fastcoref", is_json=True),
    "text-records": Format("text_records", is_json=True),
    "word-pdf": Format("word_pdf"),
    "brat": Format("brat"),
    "gap": Format("gap"),
    "knowtator": Format("knowtator"),
    "webanno": Format("webanno"),
    "table": Format("table_rows"),
    "universal-anaphora": Format("universal_anaphora"),
    "stanza": Format("stanza"),
    "conllu": Format("conllu"),
    "conll": Format("conll"),
    "text": Format("prose"),
}
RAW_FORMATS = {"text": "plain text", "table": "a table", "word-pdf": "a Word or PDF file"}
"""Those that never hold annotation, and what messages call a file of each."""


def find_format(name: str, *, to_write: bool = False) -> Format:
    def serves(format: Format) -> bool:
        return not to_write or format.writes_file or format.writes_folder

    if name not in FORMATS or not serves(FORMATS[name]):
        known = ", ".join(sorted(one for one in FORMATS if serves(FORMATS[one])))
        verb = "write" if to_write else "read"
        raise SettingsError(f"the format to {verb} is one of {known}, not {name!r}")
    return FORMATS[name]
