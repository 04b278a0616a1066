import pytest

from coref.errors import CorpusError
from coref.formats import read_documents

TEXT = "Mice\n\nThe WT and KO mice ate. They grew, and KO mice died."
MENTIONS = {
    "chain": [(6, 24)],
    "all": [(6, 24)],
    "they": [(30, 34)],
    "other chain": [(17, 24)],
    "ko": [(17, 24)],
    "ko again": [(45, 52)],
    "wt": [(10, 12), (20, 24)],
    "unlinked": [(0, 4)],
}
TRIPLES = [
    *(("chain", "Coreferring strings", name) for name in ("all", "they")),
    *(("other chain", "Coreferring strings", name) for name in ("ko", "ko again", "wt")),
    ("unlinked", "APPOS Head", "all"),
]


@pytest.fixture
def paper(tmp_path):
    lines = ['<?xml version="1.0"?>', '<knowtator-project><document id="p" text-file="p.txt">']
    for name, spans in MENTIONS.items():
        kind = "IDENTITY chain" if "chain" in name else "Noun Phrase"
        inner = "".join(f'<span start="{i}" end="{j}">{TEXT[i:j]}</span>' for i, j in spans)
        lines.append(f'<annotation id="{name}"><class id="{kind}"/>{inner}</annotation>')
    lines += ["<graph-space>", *(f'<vertex annotation="{n}" id="v {n}"/>' for n in MENTIONS)]
    lines += [f'<triple subject="v {s}" property="{p}" object="v {o}"/>' for s, p, o in TRIPLES]
    for folder in ("Articles", "Annotations"):
        (tmp_path / folder).mkdir()
    (tmp_path / "Articles/p.txt").write_text(TEXT)
    path = tmp_path / "Annotations/p.xml"
    path.write_text("\n".join([*lines, "</graph-space></document></knowtator-project>"]))
    return path


def test_chains_are_clusters_and_what_is_dropped_is_counted(paper, caplog):
    [document] = read_documents(paper)
    words = [[" ".join(document.words[i : j + 1]) for i, j in one] for one in document.clusters]
    assert words == [["The WT and KO mice", "They"], ["KO mice", "KO mice"]]
    assert f"discontinuous mentions dropped: 1 (first at {paper}, line 9)" in caplog.text
    assert "as APPOS Head is not coreference: 1" in caplog.text
    assert read_documents(paper.parents[1]) == [document]


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("</document>", "", "not well-formed"),
        ("p.txt", "q.txt", "its text, q.txt, is not beside it"),
        (">They<", ">Them<", "line 5: the text at these offsets"),
        ('start="30"', 'start="x"', "line 5: this annotation needs a span"),
        ('object="v they"', 'object="v"', "names an annotation that the file does not have"),
    ],
)
def test_damage_is_refused(paper, old, new, cause):
    paper.write_text(paper.read_text().replace(old, new))
    with pytest.raises(CorpusError, match=cause):
        read_documents(paper)
