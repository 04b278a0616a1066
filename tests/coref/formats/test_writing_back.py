from dataclasses import replace

import pytest
import udapi
from udapi.block.corefud.movehead import MoveHead

from coref.corpora import CATALOGUE, load_corpus
from coref.document import Document
from coref.formats import read_documents, write_documents, write_files

CONLL = (
    "# by Jo\n#begin document (a b); part 0\nx 0 0 Ann NNP {}\nx 0 1 left VBD {}\n\n#end document\n"
)
CONLLU = """\
# newdoc id = n1
# global.Entity = {}
# sent_id = n1-a
# text = The old cook's gone
1 The the DET _ _ 3 det _ {}
2 old old ADJ _ _ 3 amod _ _
2.1 _ _ _ _ _ _ _ 3:dep _
3-4 cook's _ _ _ _ _ _ _ _
3 cook cook NOUN _ _ 5 nsubj _ {}Gloss=chef
4 's be AUX _ _ 5 aux _ _
5 gone go VERB _ _ 0 root _ {}

"""
COREFUD = "eid-etype-head-other"


def conllu(*values):
    lines = CONLLU.format(*values).split("\n")
    return "\n".join(line if line.startswith("#") else line.replace(" ", "\t") for line in lines)


def in_udapi(text):
    document = udapi.Document()
    document.from_conllu_string(text)
    return document


@pytest.mark.parametrize(
    ("gap", "nothing"), [(" ", "-"), ("   ", "-"), ("\t", "_"), ("\t", "")], ids=repr
)
def test_conll_keeps_all_but_its_last_column(read, gap, nothing):
    def conll(*cells):
        lines = CONLL.format(*cells).split("\n")
        return "\n".join(line if "#" in line else line.replace(" ", gap) for line in lines)

    [document] = read(conll("(17)", nothing))
    assert write_documents([document], "conll") == conll("(17)", nothing)
    changed = replace(document, clusters=(((1, 1),),))
    assert write_documents([changed], "conll") == conll(nothing, "(0)")


def test_conll_gains_what_the_official_scorer_needs(read):
    written = write_documents(read("0\tAnn\t(person-4)\n1\tleft\t_\n"), "conll")
    assert (
        written
        == "#begin document (document-1); part 000\n0\tAnn\t(0)\n1\tleft\t_\n#end document\n"
    )


def test_mentions_that_the_official_scorer_would_misread_are_reported(caplog):
    write_documents([Document("d", [list("abc")], clusters=[[(0, 1), (1, 2)]])], "conll")
    assert "the official scorer pairs otherwise: 1" in caplog.text


def test_an_unchanged_corefud_file_stays_to_the_letter(read):
    text = conllu(COREFUD, "Entity=(e7-person-4", "Entity=e7)|", "Bridge=e7<e8|Entity=(e8-event-1)")
    assert write_documents(read(text), "conllu") == text


def test_conllu_gets_new_entities_with_heads(read, caplog):
    [document] = read(conllu("GRP", "Entity=(3)", "", "Bridge=3<4|Entity=(4)"))
    written = write_documents([replace(document, clusters=(((0, 2),),))], "conllu")
    assert written == conllu(COREFUD, "Entity=(e1--4", "Entity=e1)|", "_")
    assert [mention.head.form for mention in in_udapi(written).coref_mentions] == ["cook"]
    assert "links left out, as entities get new ids: 1" in caplog.text


def test_joined_conllu_files_share_no_entity(folder):
    text = conllu(COREFUD, "Entity=(e1--1)", "", "_")
    documents = read_documents(folder({"a": text, "b": text.replace("n1", "n2")}))
    assert len(in_udapi(write_documents(documents, "conllu")).coref_entities) == 2


def test_udapi_finds_the_clusters_of_a_corpus_with_no_parse():
    documents = load_corpus("sample-dialogue").documents[:3]
    entities = in_udapi(write_documents(documents, "conllu")).coref_entities
    found = [sorted(tuple(word.form for word in m.words) for m in one.mentions) for one in entities]
    given = [sorted(d.words[a : b + 1] for a, b in one) for d in documents for one in d.clusters]
    assert sorted(found) == sorted(given)


def test_heads_in_gum_are_those_that_udapi_would_choose(mirror):
    written = write_documents(CATALOGUE["gum-court"].load().documents[:2], "conllu")
    mentions, mover = (
        in_udapi(written).coref_mentions,
        MoveHead(bugs="", keep_head_if_possible=False),
    )
    agreed = [mover.find_head(mention)[0] is mention.head for mention in mentions]
    assert len(agreed) > 500 and sum(agreed) > 0.99 * len(agreed)


def test_raw_text_keeps_its_spacing(read):
    [document] = read({"text": "Jo's boat, sunk.\n\nShe swam.", "clusters": [[[0, 2], [18, 21]]]})
    assert "# text = Jo's boat, sunk.\n" in write_documents([document], "conllu")
    [again] = read(write_documents([document], "jsonlines"))
    files = write_files([again], "brat")
    assert files["document-1.txt"] == "Jo's boat, sunk.\n\nShe swam.\n"
    assert files["document-1.ann"].splitlines() == [
        "T1\tMention 0 2\tJo",
        "T2\tMention 18 21\tShe",
        "R1\tCoreference Arg1:T2 Arg2:T1",
    ]


@pytest.mark.parametrize("format", ["brat", "webanno"])
def test_a_folder_reads_back_the_same(folder, format, caplog):
    crossing = Document("z/x", [["a", "[b]", "."], ["c", "->"]], (), [[(0, 1), (1, 3)]])
    documents = [*load_corpus("sample-dialogue").documents, crossing]
    back = read_documents(folder(write_files(documents, format)))
    assert {one.id: (one.sentences, one.clusters) for one in back} == {
        one.id: (one.sentences, one.clusters) for one in documents
    }
    assert f"documents with speakers, for which {format} has no field" in caplog.text


def test_no_id_leaves_the_folder_hides_its_file_or_takes_another(folder):
    ids = ["../up", "/root", "README", ".a", "Same", "same", "a:b\\c", "x" * 300]
    files = write_files([Document(id, [["Hi"]]) for id in ids], "brat")
    assert not [name for name in files if name.startswith("/") or ".." in name.split("/")]
    assert len({name.lower() for name in files}) == 2 * len(ids) + 1
    assert len(read_documents(folder(files))) == len(ids)
