"""`corefsweep recommend`."""

from __future__ import annotations

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from cyclopts import Parameter

from coref.errors import CorpusError
from coref.threads import use_one_thread
from sweeps.cli.flags.costs import Costs
from sweeps.cli.flags.inputs import Format, Language, TextColumn

if TYPE_CHECKING:
    from collections.abc import Sequence

    from coref.document import Document


def recommend(
    sources: list[str],
    /,
    *,
    spans: int | None = None,
    hours: float | None = None,
    probe: str | None = None,
    words: int | None = None,
    point_hours: float | None = None,
    max_m: int | None = None,
    without: list[str] | None = None,
    singletons: Annotated[bool | None, Parameter(negative="--no-singletons")] = None,
    entities: Literal["all", "some", "people"] | None = None,
    latency_budget: float | None = None,
    model: str | None = None,
    format: Format = None,
    language: Language = None,
    text_column: TextColumn = None,
    details: bool = False,
    as_json: Annotated[bool, Parameter(name="--json")] = False,
    costs: Costs = Costs(),
) -> None:
    """Say whether labelling your text is worth it, for how long, and how to start.

    Parameters
    ----------
    sources
        Text files, tables, folders or corpora, or the name of a swept domain.
    spans
        The budget in labelled spans. By default, 300.
    hours
        The budget in annotator hours.
    probe
        About 20 minutes of labelled passages: a labelling project, or any corpus. They choose the
        source model, narrow the forecast, and count toward the budget.
    words
        The words that you have in all, if the sources are a sample.
    point_hours
        The annotator hours that a point of F1 is worth to you. By default, 20.
    max_m
        The most documents that an annotator may be given in a cycle.
    without
        Strategies that may not be advised, such as whole-doc.
    singletons
        Whether your guidelines mark entities that are mentioned once.
    entities
        Whether they mark all entities, some types (people, places and organisations), or only
        single people.
    latency_budget
        Also choose a rollback whose steps take at most these milliseconds, 95 times in 100.
    model
        Advise on this source model only, from its own evidence.
    details
        Also print the work, the alternatives, and the grounds and limits of the advice.
    as_json
        Print JSON, as the API does.
    """
    from analysis.recommender.adviser import Adviser, ask
    from analysis.recommender.wording import Paths
    from coref.corpora.unlabelled import load_texts
    from sweeps.cli.advice.advice_text import describe

    guidelines = {"singletons": singletons, "entities": entities}
    limits = {"spans": spans, "hours": hours, "max_m": max_m, "latency_ms": latency_budget}
    limits |= {"words": words, "point_hours": point_hours}
    question = ask(without=without, **limits, **guidelines, **asdict(costs.resolved()))
    adviser = Adviser(model)
    name, *others = sources
    if not others and not probe and name in adviser.domains and not _is_own_file(name):
        advice = adviser.about_domain(name, question)
    else:
        use_one_thread()
        reading = format, language, text_column
        texts = [text for source in sources for text in load_texts(source, *reading)]
        where = Paths.texts if others else name  # `annotate` takes one path.
        paths = Paths(where, probe or Paths.probe, language, format, text_column)
        advice = adviser.about_texts(texts, question, _labelled(probe, language), paths)
    print(advice.model_dump_json(indent=2) if as_json else describe(advice, details))


def _labelled(probe: str | None, language: str | None) -> Sequence[Document]:
    from coref.annotation.exchange.exporting import confirmed_passages
    from coref.annotation.storage.folder import is_project
    from coref.corpora import load_corpus

    if probe is None:
        return ()
    if not is_project(Path(probe)):
        return load_corpus(probe, language=language).documents
    if not (passages := confirmed_passages(Path(probe))):
        raise CorpusError(f"the project {probe} has no confirmed passage yet; label some first")
    return passages


def _is_own_file(name: str) -> bool:
    """Whether a name is meant as a path. As everywhere, a name in the catalogue is not."""
    from coref.corpora import CATALOGUE

    return name not in CATALOGUE and Path(name).exists()
