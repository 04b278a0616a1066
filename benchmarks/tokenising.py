"""How well raw text is divided into GUM's own words and sentences.

python benchmarks/tokenising.py
"""

import re
import textwrap
import time
from collections.abc import Iterable, Sequence
from itertools import accumulate

from coref.corpora import CATALOGUE
from coref.formats import read_documents, read_text, tokenise

LAYOUTS = {
    "a paragraph a line": "\n".join,
    "wrapped at 72": lambda paragraphs: "\n\n".join(
        textwrap.fill(one, 72, break_on_hyphens=False, break_long_words=False) for one in paragraphs
    ),
}


def ends(pieces: Iterable[Sequence[str]]) -> set[int]:
    return set(accumulate(len("".join(piece)) for piece in pieces))


def main() -> None:
    texts = []
    for file in sorted(CATALOGUE["gum-voyage"].fetch().rglob("*.conllu")):
        parts = re.split(r"(?m)^# newpar\b(?!_)", read_text(file))
        paragraphs = [" ".join(re.findall(r"(?m)^# text = (.*)", part)) for part in parts]
        [gold] = read_documents(file)
        if "".join(gold.words) == "".join("".join(paragraphs).split()):
            texts.append((list(filter(None, paragraphs)), gold))
    tokenise("", "Load the rules.")
    for name, lay_out in LAYOUTS.items():
        start = time.process_time()
        pairs = [(tokenise("", lay_out(one), keep_names=True), gold) for one, gold in texts]
        rate = sum(len(gold.words) for _, gold in pairs) / (time.process_time() - start)
        print(f"{name}: {len(pairs)} documents, {rate:,.0f} words a second")
        for unit in ("words", "sentences"):
            cuts = [[ends(getattr(text, unit)) for text in pair] for pair in pairs]
            f1 = 2 * sum(len(a & b) for a, b in cuts) / sum(len(a) + len(b) for a, b in cuts)
            print(f"  F1 of the ends of {unit}: {100 * f1:.1f}")


if __name__ == "__main__":
    main()
