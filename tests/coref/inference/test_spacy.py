"""The spaCy component. Nothing here imports it: spaCy finds it by its entry point."""

import pytest
import spacy
from spacy.tokens import Doc, DocBin


@pytest.fixture(scope="module")
def nlp():
    nlp = spacy.blank("en")
    nlp.add_pipe("corefsweep")
    return nlp


def groups(doc):
    return {key: [span.text for span in group] for key, group in doc.spans.items()}


def test_clusters_are_span_groups_in_a_pipe_and_survive_saving(nlp):
    texts = ["Maria  sold\nher bike.", "", "Jo: Where is Tom?\nAl: Nobody saw him leave."]
    docs = list(nlp.pipe(texts, batch_size=2))
    assert list(map(groups, docs)) == [
        {"coref_clusters_1": ["Maria", "her"]},
        {},
        {"coref_clusters_1": ["Tom", "him"]},
    ]
    assert groups(nlp(docs[0])) == groups(nlp(texts[0]))
    (read, *_) = (
        DocBin().from_bytes(DocBin(store_user_data=True, docs=docs).to_bytes()).get_docs(nlp.vocab)
    )
    assert len(read.spans["coref_clusters_1"].attrs["confidences"]) == 2
    assert docs[0]._.resolved == "Maria  sold\nMaria's bike."


def test_it_keeps_to_the_pipeline_s_own_tokens(nlp):
    words = ["Mary-Jane", "Smith", "can't", "find", "her", "keys."]
    doc = nlp(Doc(nlp.vocab, words=words))
    assert [token.text for token in doc] == words
    assert [(span.start, span.end) for span in doc.spans["coref_clusters_1"]] == [(0, 2), (4, 5)]


def test_a_saved_pipeline_loads_with_its_model(small_model, tmp_path):
    nlp = spacy.blank("en")
    nlp.add_pipe(
        "corefsweep", config={"model": str(small_model), "singletons": True, "prefix": "e"}
    )
    nlp.to_disk(tmp_path)
    text = "This author wrote a novel, and he sold it."
    assert "e_1" in groups(nlp(text))
    assert groups(spacy.load(tmp_path)(text)) == groups(nlp(text))
