from pathlib import Path

import pytest

from coref.corpora import load_corpus
from coref.document import Document
from coref.errors import CorpusError
from coref.formats import write_documents, write_files


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def save(name, *ids, clusters=(((0, 0), (1, 1)),)):
    documents = [Document(id, [[id, "it", "is"]], clusters=clusters) for id in ids or [name]]
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(write_documents(documents, "conll"))


def ids(split):
    return [[d.id for d in part] for part in (split.pool, split.dev, split.evaluation)]


@pytest.mark.parametrize(
    "names",
    [
        ["train.english.jsonl", "dev.english.jsonl", "test.english.jsonl"],
        ["en_TRAIN", "en-validation.txt", "tst2"],
        ["v4/train/test_1_conll", "v4/development/a_conll", "v4/test/train_1_conll"],
    ],
)
def test_names_give_the_split(names):
    for name in names:
        save(f"my test/{name}")
    corpus = load_corpus("my test")
    assert (corpus.name, corpus.private) == ("my test", True)
    assert ids(corpus.split(3)) == [[f"my test/{name}"] for name in names]


def test_files_beside_a_given_split_join_the_pool(caplog):
    for name in ("train", "test", "extra"):
        save(f"c/{name}")
    assert ids(load_corpus("c").split(0)) == [["c/extra", "c/train"], [], ["c/test"]]
    assert "taken as train: 1" in caplog.text


def test_titles_that_happen_to_name_a_part_give_no_split():
    for name in ("night_train", "blood_test", "contest", "device", "restraint"):
        save(f"c/{name}")
    assert load_corpus("c").parts == ()


def test_a_single_file_is_split_by_the_seed():
    save("train.conll", *"abcdef")
    corpus = load_corpus(Path("train.conll"))
    assert (corpus.name, list(map(len, ids(corpus.split(0))))) == ("train", [4, 0, 2])


def test_ontonotes_genres_can_be_chosen():
    save("onto/train/a_conll", "bc/1", "nw/2", "tc/3")
    save("onto/test/b_conll", "wb/4", "tc/5")
    conversational = load_corpus("onto#conversational")
    assert conversational.name == "onto-conversational"
    assert ids(conversational.split(0)) == [["bc/1", "tc/3"], [], ["tc/5"]]
    assert ids(load_corpus("onto#text").split(0)) == [["nw/2"], [], ["wb/4"]]


def test_qbcoref_is_known_by_its_shape_and_other_files_can_ask_for_folds():
    numbers = [str(number) for number in range(400)]
    save("all_docs.v2_auto_conll", *numbers)
    save("five", *"abcde")
    split = load_corpus("all_docs.v2_auto_conll").split(0)
    assert ids(split) == [numbers[:240], numbers[240:320], numbers[320:]]
    assert ids(load_corpus("five#folds").split(1)) == [["b", "c", "e"], ["d"], ["a"]]


def test_singletons_are_inferred_and_can_be_overridden():
    save("slips/a", *map(str, range(99)))
    save("slips/b", clusters=[[(0, 0)]])
    save("with", clusters=[[(0, 0), (1, 1)], [(2, 2)]])
    assert [load_corpus(name).singletons for name in ("slips", "with")] == [False, True]
    assert load_corpus("slips", singletons=True).singletons
    assert not load_corpus("with", singletons=False).singletons


def test_copies_of_a_document_are_reported_without_their_words(caplog):
    save("c/a", "Zebulon")
    save("c/b", "Zebulon")
    assert len(load_corpus("c").documents) == 2
    assert "repeat another's words: 1" in caplog.text
    assert "Zebulon" not in caplog.text


def test_a_name_wins_over_a_folder_unless_it_is_written_as_a_path():
    save("sample-quiz/a")
    assert not load_corpus("sample-quiz").private
    assert load_corpus("./sample-quiz").private
    assert load_corpus(Path("sample-quiz")).private


@pytest.mark.parametrize(
    ("reference", "cause"),
    [
        ("litbnak", "did you mean litbank"),
        ("zzz", "corefsweep corpus list"),
        ("", "corefsweep corpus list"),
        ("x" * 5000, "corefsweep corpus list"),
        ("data/gone.conll", "does not exist"),
        ("preco", "give the path of your copy"),
        ("raw", "no coreference annotation"),
        ("raw#chat", "#conversational, #text, #folds"),
        ("raw#text", "no document id starts with bn/"),
    ],
    ids=lambda value: value[:20],
)
def test_a_bad_reference_gets_its_cause_and_a_fix(reference, cause):
    save("raw", clusters=())
    with pytest.raises(CorpusError, match=cause):
        load_corpus(reference)


@pytest.mark.parametrize("format", ["jsonlines", "conll", "conllu", "brat", "webanno"])
def test_written_parts_of_a_work_are_read_back_as_one(format):
    names = ["a.txt@0-2", "a.txt@9-11", "b", "b_part1", f"{'c' * 70}@0-2", f"{'c' * 70}@5-7"]
    documents = [
        Document(id, [[f"{id[0]}{number}", "it", "is"]], clusters=[[(0, 0), (1, 1)]])
        for number, id in enumerate(names)
    ]
    if format in ("brat", "webanno"):
        files = write_files(documents, format)
    else:
        files = {"export": write_documents(documents, format)}
    for name, text in files.items():
        Path(name).write_text(text)
    corpus = load_corpus(".")
    for seed in range(3):
        works = ["".join(d.words[0][0] for d in side) for side in corpus.divide(seed)]
        assert sorted(works) == ["aa", "bb", "cc"]


def conllu(*entities):
    rows = (
        f"{n}\tw{n}" + "\t_" * 7 + f"\t{(one and f'Entity={one}') or '_'}" for n, one in entities
    )
    return {"a.conllu": "\n".join(rows)}


def brat(*more):
    spans = ["T1\tM 0 1", "T2\tM 2 3", "T3\tM 4 5", "*\tCoref T1 T2"]
    return {"a.txt": "a b c d e f", "a.ann": "\n".join([*spans, *more])}


@pytest.mark.parametrize(
    ("files", "singletons"),
    [
        (brat(), True),
        (brat("T4\tM 6 7;10 11", "*\tCoref T3 T4"), False),
        (brat("R1\tBridging Arg1:T3 Arg2:T1"), False),
        (conllu((1, "(e1)"), (2, "(e2[1/2])"), (3, ""), (4, "(e2[2/2])")), True),
        (conllu((1, "(e1)"), (2, "(e1[1/2])"), (3, ""), (4, "(e1[2/2])")), False),
        (conllu((1, "(e1)"), (1.1, "(e1)")), False),
        ({"a.conll": "a\t(1)\nb\t(1)|(2)\nc\t(2)"}, False),
        ({"a.json": '{"text": ["a", "b"], "clusters": [[[0, 1], null]]}'}, False),
    ],
)
def test_a_singleton_that_the_reader_made_is_no_evidence(files, singletons):
    for name, text in files.items():
        Path(name).write_text(text)
    corpus = load_corpus(".")
    assert 1 in map(len, corpus.documents[0].clusters)
    assert corpus.singletons == singletons
