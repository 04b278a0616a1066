"""Corpora by catalogue name or by path, and their splits."""

import json
import os
from pathlib import Path

from coref.corpora.corpus import Corpus, Split
from coref.formats.files import read_files

__all__ = ["Corpus", "Split", "load_corpus"]


def load_corpus(name, singletons=None):
    source, _, genre = name.partition("-")
    root = Path(os.environ["COREFSWEEP_MIRROR"]) / source
    listing = json.loads(Path(__file__).with_name("checksums.json").read_text())[source]
    paths = [
        root / d / n for d in listing for n in listing[d] if d and (not genre or f"_{genre}_" in n)
    ]
    found = read_files(paths)
    part = {}
    if source == "litbank":
        part = dict.fromkeys(paths, "train")
        for label, numbers in dict(
            dev=(940, 60, 208, 351, 2814, 158, 44, 6053, 15265, 768),
            test=(6593, 271, 730, 16357, 2807, 1023, 1155, 238, 1661, 711),
        ).items():
            part |= {p: label for p in paths if int(p.name.split("_")[0]) in numbers}
    if source == "friends":
        part = {p: "dev" if "dev" in p.name else "test" for p in paths}
    if source == "ontogum":
        for line in (root / "splits.md").read_text().splitlines():
            if line.startswith("## "):
                label = line[3:].strip()
            elif line.strip().startswith("* "):
                part[root / "coref/ontogum/conllu" / f"{line.strip()[2:]}.conllu"] = label
    return Corpus(
        name,
        tuple(d for p in paths for d in found[p]),
        source != "ontogum" if singletons is None else singletons,
        False,
        tuple(part[p] for p in paths for _ in found[p]) if part else (),
    )
