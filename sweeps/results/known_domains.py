"""What evidence records about each domain of a sweep, besides its trials."""

from collections.abc import Mapping, Sequence
from functools import cache
from typing import TYPE_CHECKING

from analysis.recommender.evidence import FAMILY_MEMBERS
from analysis.recommender.files import (
    Entities,
    EvidenceFile,
    KnownDomain,
    ScoredProbe,
    SourceModel,
    texts_hash,
)
from analysis.recommender.probe import score_probe, simulated_probe
from analysis.recommender.profile import Profile, profile, profiler_of
from coref.corpora import CATALOGUE, Corpus
from coref.models.cards import CARDS
from coref.models.sources import fitting_sources
from coref.models.store import SavedModel, read_model
from coref.storage import digest
from coref.threads import use_one_thread
from ray_jobs.tracking.reader import StoredRun
from sweeps.results.cell_inputs import CAPS, corpus_of, split_of

if TYPE_CHECKING:
    from coref.models.model import Model

PROFILE_EFFORT = 4


def known_domain(
    runs: Sequence[StoredRun],
    source: SourceModel,
    saved: SavedModel | None,
    path: str | None,
    entities: Entities | None,
    known: Sequence[EvidenceFile],
) -> KnownDomain:
    """Describe the domain of some trials of one source model, whose weights are `saved` if known.

    `known` files lend the profiles and probes that they have of the same data.
    """
    use_one_thread()
    run, is_member = runs[0], source.name in FAMILY_MEMBERS
    alike = [
        file
        for file in known
        if file.model.hash == source.hash or (is_member and file.model.name in FAMILY_MEMBERS)
    ]
    lent = [(file, domain) for file in alike for domain in file.domains.values()]
    corpus = corpus_of(run, path)
    split = split_of(run, corpus)
    data = digest(*(run.params.get(key) for key in ("data_hash", "evaluate_on", *CAPS)))
    texts, entry = texts_hash(corpus.documents), None if corpus.private else CATALOGUE[corpus.name]
    found = next((domain.profile for _, domain in lent if domain.texts == texts), None)
    probes = {
        seed: probe
        for file, domain in lent
        if (file.version, domain.data) == (run.method, data)  # Another method has other pools.
        and file.model.is_replaced == source.is_replaced
        for seed, probe in domain.probes.items()
    }
    language = entry.language if entry else run.tags.get("language", "en")
    if saved and source.name in CARDS:
        for seed, each in {int(each.params["seed"]): each for each in runs}.items():
            if seed not in probes or source.name not in probes[seed].learned:
                probes[seed] = _probe(corpus, each, str(source.name), language)
    pool_words = sum(len(document.words) for document in split.pool)
    mentions = sum(len(cluster) for document in split.pool for cluster in document.clusters)
    return KnownDomain(
        corpus=entry.collection if entry else run.params["domain"],
        data=data,
        texts=texts,
        singletons=split.singletons,
        entities=entities if not entry else "people" if entry.single_people else entry.entities,
        mentions_per_word=round(max(mentions / pool_words, 1e-3), 4),
        pool_words=pool_words,
        profile=found or _profile(source, saved, corpus),
        language=language,
        probes=dict(sorted(probes.items())),
    )


def _profile(source: SourceModel, saved: SavedModel | None, corpus: Corpus) -> Profile:
    model = saved.load() if saved and not source.name else _loaded(profiler_of(str(source.name)))
    found = profile({"": model}, corpus.documents, PROFILE_EFFORT)
    return found.model_copy(update={"mentions_per_word": {}})


def _probe(corpus: Corpus, run: StoredRun, source: str, language: str) -> ScoredProbe:
    """A simulated probe of the run's pool, from which its source learns. Others are scored too."""
    seed, split = int(run.params["seed"]), split_of(run, corpus)
    names = {source, *fitting_sources(None, split.singletons, language, [split])}
    pool = [each if split.singletons else each.without_singletons() for each in split.pool]
    sources: Mapping[str, Model] = {name: _loaded(name) for name in sorted(names)}
    return score_probe(sources, simulated_probe(pool, seed), split.singletons, source)


@cache
def _loaded(name: str) -> "Model":
    return read_model(name).load()
