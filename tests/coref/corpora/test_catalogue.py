import csv

import pytest

from coref.corpora import CATALOGUE, load_corpus
from coref.corpora.statistics import corpus_statistics

# Documents, sentences, words, mentions and clusters; then the pool, dev and test documents.
# OntoGUM and MuDoCo each give five spans twice, and Potsdam 24, which count once.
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
    "friends": ([314, 9865, 78_755, 9244, 1427], [122, 0, 192]),
    "gicoref": ([91, 2840, 62_150, 5047, 751], [60, 0, 31]),
    "mudoco": ([7341, 38_571, 301_902, 67_008, 23_010], [5901, 691, 749]),
    "craft": ([84, 3197, 85_806, 9104, 2764], [52, 0, 32]),
    "openboek": ([70, 5709, 103_522, 23_633, 10_126], [49, 0, 21]),
    "potsdam": ([176, 2233, 33_182, 5504, 3874], [117, 0, 59]),
    "democrat": ([93, 2771, 58_794, 15_348, 8849], [52, 0, 41]),
    "ancor": ([990, 11_009, 93_140, 19_820, 13_349], [496, 0, 494]),
}


@pytest.mark.parametrize("name", PUBLISHED)
def test_counts_and_splits(mirror, name):
    corpus = load_corpus(name)
    counts = list(corpus_statistics(corpus.documents, 30).values())[:5]
    assert (counts, list(map(len, corpus.sides(seed=0)))) == PUBLISHED[name]
    assert (corpus.singletons, corpus.private) == (
        name not in ("ontogum", "mudoco", "craft"),
        False,
    )
    if corpus.divided:
        for seed in range(5):
            split = corpus.split(seed, "dev")
            sides = (split.pool, split.dev, corpus.split(seed).evaluation)
            works = [{document.id.split("_part")[0] for document in side} for side in sides]
            assert sum(map(len, works)) == len(set.union(*works)) == {"craft": 12}.get(name, 9)


@pytest.mark.parametrize("name", PUBLISHED)
def test_addresses_and_checksums_agree_with_the_mirror_s_manifest(mirror, name):
    entry = CATALOGUE[name]
    manifest = mirror / entry.folder / "MANIFEST.tsv"
    if not manifest.exists():
        pytest.skip("this mirror has no manifests")
    listed = set(map(tuple, csv.reader(manifest.read_text().splitlines(), delimiter="\t")))
    pinned = {(f.path, str(f.size), f.sha256, f"{entry.address}/{f.path}") for f in entry.files}
    assert pinned and pinned <= listed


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


def test_non_commercial_terms_are_spelled_out():
    restricted = {name for name, entry in CATALOGUE.items() if "non-commercial" in entry.notice}
    genres = ("essay", "fiction", "letter", "podcast", "whow")
    assert restricted == {"mudoco", "potsdam", "ancor", *(f"gum-{genre}" for genre in genres)}
