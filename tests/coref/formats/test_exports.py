import json

import pytest

from coref.corpora.unlabelled import load_texts
from coref.errors import CorpusError
from coref.formats import read_documents

TEXT = "Jo sold a\nboat. She misses it. Al is glad."
SPANS = [(0, 2), (8, 14), (16, 19), (27, 29), (31, 33)]
LINKS = [(2, 0), (3, 1)]
LINKED = [["Jo", "She"], ["a boat", "it"], ["Al"]]


def label_studio(links=LINKS, label="coref", labels="MMMMM", text=TEXT, spans=SPANS):
    values = (
        {"start": start, "end": end, "text": TEXT[a:b].replace("\n", "\\n"), "labels": [own]}
        for (start, end), (a, b), own in zip(spans, SPANS, labels, strict=True)
    )
    result = [{"id": f"r{n}", "type": "labels", "value": one} for n, one in enumerate(values)]
    result += [
        {
            "type": "relation",
            "from_id": f"r{a}",
            "to_id": f"r{b}",
            "labels": [label] if label else [],
        }
        for a, b in links
    ]
    result += [{"type": "choices", "value": {"choices": ["Easy"]}}]
    return {"id": 7, "data": {"note": text}, "annotations": [{"result": result}]}


def doccano(links=LINKS, label="coref", labels="MMMMM", text=TEXT, spans=SPANS):
    entities = [
        {"id": n, "label": own, "start_offset": start, "end_offset": end}
        for n, ((start, end), own) in enumerate(zip(spans, labels, strict=True))
    ]
    relations = [{"id": a, "from_id": a, "to_id": b, "type": label} for a, b in links]
    return {"id": 7, "text": text, "entities": entities, "relations": relations}


def prodigy(links=LINKS, label="coref", labels="MMMMM"):
    spans = [
        {"start": a, "end": b, "label": own} for (a, b), own in zip(SPANS, labels, strict=True)
    ]
    relations = [{"head_span": spans[a], "child_span": spans[b], "label": label} for a, b in links]
    tokens = [{"text": "Jo", "start": 0, "end": 2, "id": 0}]
    return {"id": 7, "text": TEXT, "tokens": tokens, "spans": spans, "relations": relations}


TOOLS = pytest.mark.parametrize("tool", [label_studio, doccano, prodigy])
NUMBERED = ["Cluster1", "Cluster2", "Cluster1", "Cluster2", "Entity"]


@TOOLS
def test_relations_or_numbered_labels_make_clusters(read, mentions, tool):
    for record in (tool(), tool([], labels=NUMBERED)):
        [document] = read([record])
        assert (document.id, mentions(document)) == ("7", LINKED)


@TOOLS
def test_an_export_with_no_link_is_refused_but_its_text_can_be_read(read, tmp_path, tool):
    with pytest.raises(CorpusError, match="line 1: the export has spans and no links"):
        read(tool([]))
    with pytest.raises(CorpusError, match="rename Owns to Coreference"):
        read(tool(label="Owns"))
    assert [text.source for text in load_texts(str(tmp_path))] == [TEXT]


@TOOLS
def test_one_file_s_links_vouch_for_the_others(folder, tool, caplog):
    files = {"a.json": json.dumps(tool(label="Owns")), "b.json": json.dumps(tool())}
    assert [len(document.clusters) for document in read_documents(folder(files))] == [5, 3]
    assert "relations ignored, as Owns is not coreference: 2" in caplog.text


@pytest.mark.parametrize(("tool", "shift"), [(doccano, 3), (label_studio, 3), (label_studio, 2)])
def test_an_emoji_may_count_twice(read, mentions, tool, shift):
    record = tool(text=f"🎈 {TEXT}", spans=[(a + shift, b + shift) for a, b in SPANS])
    assert mentions(read(record)[0]) == LINKED


def test_doccano_s_spans_with_no_relations(read, mentions):
    triples = [[*span, label] for span, label in zip(SPANS, NUMBERED, strict=True)]
    records = [{"text": TEXT, "label": triples}, {"text": "Hi", "label": []}]
    assert list(map(mentions, read(records))) == [LINKED, []]


def test_label_studio_s_ground_truth_is_read_and_undone_tasks_are_not(read, mentions, caplog):
    [wrong], [right] = label_studio([(4, 0)])["annotations"], label_studio(label="")["annotations"]
    task = label_studio() | {"annotations": [wrong, right | {"ground_truth": True}]}
    undone = task | {"annotations": [right | {"was_cancelled": True}]}
    assert list(map(mentions, read([task, undone]))) == [LINKED]
    assert "several annotations" in caplog.text and "nobody has annotated them: 1" in caplog.text


def test_label_studio_s_predictions_are_only_a_response(read, mentions):
    task = label_studio() | {"annotations": [], "predictions": label_studio()["annotations"]}
    assert mentions(read(task, predicted=True)[0]) == LINKED
    with pytest.raises(CorpusError, match="holds no text"):
        read(task)


def test_prodigy_keeps_accepted_tasks_and_linked_phrases(read, mentions, caplog):
    records = [
        prodigy(labels=["NP"] * 5),
        prodigy() | {"spans": []},
        prodigy() | {"answer": "reject"},
    ]
    assert list(map(mentions, read(records))) == [LINKED[:2]] * 2
    assert "rejected or ignored: 1" in caplog.text and "NP spans dropped" in caplog.text


@pytest.mark.parametrize(
    ("record", "cause"),
    [
        ({"text": TEXT, "tags": [{"start": 0, "end": 2, "labels": ["M"]}]}, '"tags" has spans'),
        ({"text": TEXT, "ann": {"found": [{"begin": 0, "end": 2}]}}, '"ann" has spans'),
        ({"text": TEXT, "entities": [[0, 2, "PER"]]}, '"entities" has spans'),
        ({"sentences": [["Jo"]], "ner": [[[0, 0, "PER"]]]}, '"ner" has spans'),
        (doccano([(0, 9)]), "a relation names a span"),
        (doccano(spans=[(a + 1, b - 1) for a, b in SPANS]), "most mentions .* inside a word"),
        (label_studio(text=f"Oh. {TEXT}"), "the text at these offsets"),
        (label_studio() | {"data": {"a": TEXT, "b": TEXT}}, "name the field .* --text-column"),
        (
            label_studio() | {"annotations": [{"result": [{"type": "rectanglelabels"}]}]},
            "regions of the type rectanglelabels",
        ),
    ],
    ids=range(9),
)
def test_spans_that_are_not_understood_are_refused(read, record, cause):
    with pytest.raises(CorpusError, match=f"line 1: {cause}") as error:
        read(record)
    assert "Jo" not in str(error.value)
