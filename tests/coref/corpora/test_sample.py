import pytest

from coref.corpora.sample import read_sample
from coref.errors import CorpusError

FIRST_PERSON = {"i", "me", "my", "myself"}
SECOND_PERSON = {"you", "your"}
PRONOUNS = FIRST_PERSON | SECOND_PERSON | {"he", "him", "his", "she", "her", "its"}
PRONOUNS |= {"we", "us", "our", "they", "them", "their"}


def test_refuses_an_unknown_domain():
    with pytest.raises(CorpusError, match=r"news\.jsonl does not exist"):
        read_sample("news")


@pytest.mark.parametrize(("domain", "speakers"), [("quiz", {0}), ("dialogue", {2, 3, 4})])
def test_has_the_documents_and_speakers_that_the_readme_states(domain, speakers):
    documents = read_sample(domain)
    assert len({document.text_hash for document in documents}) == 26
    assert {len(set(document.speakers) - {""}) for document in documents} == speakers


@pytest.mark.parametrize("domain", ["quiz", "dialogue"])
def test_every_personal_pronoun_starts_a_mention(domain):
    for document in read_sample(domain):
        starts = {start for cluster in document.clusters for start, _ in cluster}
        for position, word in enumerate(document.words):
            assert word.lower() not in PRONOUNS or position in starts, (document.id, position)


def test_first_and_second_person_agree_with_the_speakers():
    for document in read_sample("dialogue"):
        turns = zip(document.speakers, document.sentences, strict=True)
        spoken = [(speaker, word.lower()) for speaker, sentence in turns for word in sentence]
        identified = set()
        for cluster in document.clusters:
            words = [spoken[start] for start, end in cluster if start == end]
            selves = {speaker for speaker, word in words if word in FIRST_PERSON}
            addressers = {speaker for speaker, word in words if word in SECOND_PERSON}
            assert len(selves) <= 1, document.id
            assert not selves & (addressers | identified), document.id
            identified |= selves
