import re
from collections import Counter
from dataclasses import asdict
from itertools import chain
from pathlib import PurePath

import pytest
from pydantic import TypeAdapter

from coref.corpora import CATALOGUE, load_corpus
from coref.corpora.corpus import corpus_statistics
from coref.errors import CorpusError

pytestmark = pytest.mark.slow

# Documents, sentences, words, mentions and clusters; then the pool, dev and test documents.
# These are the authors' counts, less what each corpus's file in the catalogue says is dropped.
PUBLISHED = {
    "ontogum": ([108, 6167, 104_883, 14_128, 3211], [84, 12, 12]),
    "gum-source": ([108, 6167, 104_883, 30_100, 15_613], [84, 12, 12]),
    "litbank": ([100, 8562, 210_532, 29_103, 7927], [80, 10, 10]),
    "gum-academic": ([18, 633, 17_164, 5055, 3221], [12, 0, 6]),
    "gum-court": ([9, 573, 11_148, 2938, 1239], [6, 0, 3]),
    "gum-essay": ([9, 502, 10_834, 3061, 1812], [6, 0, 3]),
    "gum-fiction": ([19, 1070, 17_501, 4975, 2347], [13, 0, 6]),
    "gum-letter": ([12, 536, 9985, 2847, 1533], [8, 0, 4]),
    "gum-podcast": ([10, 683, 11_985, 3059, 1340], [7, 0, 3]),
    "gum-vlog": ([15, 1184, 16_848, 4499, 1629], [10, 0, 5]),
    "gum-voyage": ([18, 827, 16_503, 4471, 2925], [12, 0, 6]),
    "gum-whow": ([19, 1088, 17_075, 4468, 2358], [13, 0, 6]),
    "friends": ([314, 9865, 78_755, 9244, 1427], [121, 0, 192]),
    "gicoref": ([91, 2840, 62_150, 5047, 751], [60, 0, 31]),
    "mudoco": ([7341, 38_571, 301_902, 67_008, 23_010], [5883, 691, 749]),
    "craft": ([84, 3197, 85_806, 9104, 2764], [52, 0, 32]),
    "openboek": ([70, 5709, 103_522, 23_633, 10_126], [49, 0, 21]),
    "potsdam": ([176, 2233, 33_182, 5504, 3874], [117, 0, 59]),
    "democrat": ([93, 2771, 58_794, 15_348, 8849], [52, 0, 41]),
    "ancor": ([990, 11_009, 93_140, 19_820, 13_349], [496, 0, 494]),
    "stm": ([110, 1468, 30_611, 6857, 5188], [73, 0, 37]),
    "scierc": ([500, 2687, 65_334, 2685, 1015], [350, 50, 100]),
    "enron": ([45, 2787, 27_381, 3772, 848], [36, 0, 9]),
    "codi-persuasion": ([81, 3146, 36_102, 9476, 4464], [21, 27, 33]),
    "codi-light": ([41, 1831, 23_319, 6951, 2697], [27, 0, 14]),
    "fantasycoref": ([62, 2711, 78_942, 13_836, 1448], [43, 0, 19]),
    "reciperef": ([383, 4502, 58_617, 1712, 727], [256, 0, 127]),
    "chemu-ref": ([1125, 5769, 159_364, 4303, 1784], [750, 0, 375]),
    "tne-news": ([999, 7971, 155_117, 35_280, 24_382], [666, 0, 333]),
    "tne-reddit": ([170, 1772, 25_880, 5791, 4230], [113, 0, 57]),
    "tne-imdb": ([169, 1569, 28_848, 6092, 4361], [113, 0, 56]),
    "tne-books": ([167, 1679, 28_445, 6406, 4676], [111, 0, 56]),
    "craft-train": ([129, 4893, 122_245, 12_805, 3675], [83, 0, 46]),
    "ancora-es": ([131, 1367, 45_888, 6381, 2041], [87, 0, 44]),
    "rucor": ([18, 1286, 21_139, 2261, 436], [12, 0, 6]),
    "ecmt": ([133, 2699, 43_741, 11_103, 7735], [89, 0, 44]),
    "gerdracor": ([90, 16_500, 141_433, 29_758, 3308], [62, 0, 28]),
    "gap": ([2454, 7276, 207_196, 0, 0], [2000, 0, 454]),
    "winobias": ([1584, 1584, 21_680, 3198, 1584], [1056, 0, 528]),
}
WORKS = {"craft": 12, "craft-train": 19, "openboek": 9, "fantasycoref": 42, "gerdracor": 31}


@pytest.mark.parametrize("name", PUBLISHED)
def test_counts_and_splits(mirror, name):
    entry = CATALOGUE[name]
    corpus = entry.load()  # This checks every file's checksum.
    assert all((mirror / entry.folder / f.path).stat().st_size == f.size for f in entry.files)
    counts = list(corpus_statistics(corpus.documents, 30).values())[:5]
    assert (counts, list(map(len, corpus.sides(seed=0)))) == PUBLISHED[name]
    sizes = [len(cluster) for document in corpus.documents for cluster in document.clusters]
    if name != "ancora-es":  # Dropping its zero pronouns leaves 8% of the clusters alone.
        assert corpus.singletons == (sizes.count(1) > 0.05 * len(sizes))
    assert (corpus.private, corpus.divided) == (False, name in WORKS)
    if corpus.divided:
        for seed in range(5):
            split = corpus.split(seed, "dev")
            sides = (split.pool, split.dev, corpus.split(seed).evaluation)
            works = [{document.id.split("_part")[0] for document in side} for side in sides]
            assert sum(map(len, works)) == len(set.union(*works)) == WORKS[name]


@pytest.mark.parametrize("name", PUBLISHED)
def test_every_file_has_one_address_and_one_checksum(name):
    """Corpora that share a folder of the mirror would otherwise overwrite each other's files."""
    entry = CATALOGUE[name]
    assert re.fullmatch(r"https://[\w.]+(/[\w.-]+){2}/[0-9a-f]{40}", entry.address)
    pinned = {file.path: file for file in entry.files}
    assert pinned and len(pinned) == len(entry.files)
    for path, file in pinned.items():
        assert not {"/", ".."} & set(PurePath(path).parts)
        assert file.size > 0 and re.fullmatch("[0-9a-f]{64}", file.sha256)
    for other in (CATALOGUE[one] for one in PUBLISHED if CATALOGUE[one].folder == entry.folder):
        assert other.address == entry.address
        assert all(pinned.get(file.path, file) == file for file in other.files)


def test_no_target_domain_shares_a_document_with_the_source():
    def documents(name):
        return {file.path.rpartition("/")[2] for file in CATALOGUE[name].files}

    sharing = [name for name in PUBLISHED if documents(name) & documents("ontogum")]
    assert sharing == ["ontogum", "gum-source"]


def test_gum_s_two_annotations_are_split_alike(mirror):
    one, other = (load_corpus(name).divide(0) for name in ("ontogum", "gum-source"))
    assert [[d.words for d in part] for part in one] == [[d.words for d in part] for part in other]


@pytest.mark.parametrize("name", ["sample-quiz", "Sample_Dialogue"])
def test_the_sample_needs_no_files(name, monkeypatch, tmp_path):
    monkeypatch.setenv("COREFSWEEP_MIRROR", str(tmp_path))
    corpus = load_corpus(name)
    assert corpus.singletons and not corpus.private
    assert corpus.split(0).evaluation != corpus.split(1).evaluation


def test_restricted_terms_are_spelled_out():
    restricted = {name for name, entry in CATALOGUE.items() if "non-commercial" in entry.notice}
    assert restricted == {
        *("mudoco", "potsdam", "ancor", "stm", "scierc", "fantasycoref", "reciperef", "chemu-ref"),
        *("gum-essay", "gum-fiction", "gum-letter", "gum-podcast", "gum-whow"),
        *("codi-light", "codi-persuasion", "tne-books", "tne-imdb", "tne-reddit"),
    }
    assert restricted == {name for name, entry in CATALOGUE.items() if entry.is_restricted}
    assert not any(CATALOGUE[name].role == "source" for name in restricted)


def test_every_data_file_is_valid_and_pinned():
    assert CATALOGUE.keys() == {*PUBLISHED, "sample-quiz", "sample-dialogue"}
    for name, entry in CATALOGUE.items():
        assert TypeAdapter(type(entry)).validate_python(asdict(entry)) == entry
        if name in PUBLISHED:
            paths = [PurePath(file.path) for file in entry.files]
            for pattern in chain(entry.patterns, *entry.split.values()):
                assert any(path.match(pattern) for path in paths), (name, pattern)


def test_one_team_s_corpora_are_one_collection():
    sizes = Counter(entry.collection for entry in CATALOGUE.values())
    shared = {collection: size for collection, size in sizes.items() if size > 1}
    assert shared == {"gum": 11, "tne": 4, "codi": 2, "craft": 2, "reciperef": 2}


def test_a_check_is_no_target(mirror):
    with pytest.raises(CorpusError, match="winobias is a check of one kind of link"):
        load_corpus("winobias")


def test_the_tale_that_litbank_has_too_is_left_out(mirror):
    assert not any("Alice" in document.words for document in load_corpus("fantasycoref").documents)
