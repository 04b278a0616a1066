"""From the flags of `annotate` to a project that is new, resumed, or under a new plan."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from analysis.names import counted
from coref.active.strategies import question_of
from coref.annotation import folder as files
from coref.annotation.events import NewPlan, Probe
from coref.annotation.folder import Manifest, Plan
from coref.annotation.measuring import can_measure
from coref.annotation.probe import read_probe
from coref.annotation.project import Project
from coref.corpora.unlabelled import load_texts
from coref.document import Text
from coref.errors import SettingsError
from coref.formats.language import ENGLISH
from coref.models.cards import CARDS, DEFAULT, GUIDELINES
from coref.models.routing import language_of, route
from coref.models.sources import fitting_sources
from coref.models.store import SavedModel, read_model
from coref.settings import TrialSettings
from coref.shell import as_path
from sweeps.annotation.advice import advised
from sweeps.annotation.migrations import began_from_former_default
from sweeps.specs.base import AUTO, CHOOSERS

logger = logging.getLogger(__name__)

HELD_OUT = 0.2
OVERLAP = 0.1
_FREE_TO_CHANGE = ("spans", "hours", "costs", "entities", "held_out", "overlap")


@dataclass(frozen=True)
class Request:
    given: dict[str, Any]
    """By the names of the fields of `Plan` and `TrialSettings`, and `model`."""
    probe: str | None
    language: str | None
    by_files: bool
    names_texts: bool
    """And not the project's folder."""

    @property
    def is_for_a_plain_tool(self) -> bool:
        """A tool that was written for spans, or for marks in reading order, knows no passages."""
        question = question_of(self.given.get("strategy", "ment-ent")).name
        return self.by_files and "hours" not in self.given and question in ("span", "document")

    def is_own_probe(self, folder: Path) -> bool:
        return bool(self.probe) and Path(str(self.probe)).expanduser().resolve() == folder.resolve()


def start(
    folder: Path, source: str, format: str | None, text_column: str | None, request: Request
) -> Probe | None:
    """Returns the probe, which is read first so that a bad one leaves no project behind."""
    files.check_new(folder, source)
    _models(request.given)
    texts = load_texts(source, format, request.language, text_column)
    probe = read_probe(request.probe, texts, request.language) if request.probe else None
    plan, models = _planned(texts, request)
    files.create(folder, source, texts, models, plan, format, text_column)
    return probe


def add_probe(project: Project, probe: Probe) -> None:
    project.record(lambda progress: None if progress.ledger.probe == probe else probe)


def check_resumable(folder: Path, source: str | None, request: Request) -> Manifest:
    """The manifest with the texts' present place. Nothing is written yet."""
    manifest = files.read_manifest(folder)
    if source and source != manifest.source and Path(manifest.source).exists():
        raise SettingsError(
            f"{folder} is the project of {manifest.source}; give another with --project"
        )
    now = dict(manifest) | dict(manifest.settings) | {"model": _contents(folder, manifest)}
    wanted = {k: v for k, v in request.given.items() if k not in _FREE_TO_CHANGE}
    if wanted.get("model") == DEFAULT and began_from_former_default(now["model"]):
        del wanted["model"]
    if "model" in wanted:
        language = language_of(files.read_texts(folder, manifest), request.language)
        models = _models(now | request.given, language)
        wanted["model"] = [model.fingerprint for model in models.values()]
    differing = [name for name, value in wanted.items() if now[name] != value]
    if differing and not request.is_own_probe(folder):
        raise SettingsError(
            f"{folder} was started with another --{differing[0].replace('_', '-')}. Leave that "
            "flag out, start a new project with --project, or keep its labels under the new plan "
            f"with --probe {as_path(folder)}"
        )
    return manifest.model_copy(update={"source": source or manifest.source})


def resume(project: Project, manifest: Manifest, request: Request) -> None:
    folder, before = project.folder, project.manifest
    contents = _contents(folder, before)
    if request.is_own_probe(folder):
        kept: dict[str, Any] = {"seed": before.settings.seed, "costs": before.settings.costs}
        kept |= {"held_out": before.held_out} if before.held_out else {}
        kept |= {"overlap": before.overlap} if before.id else {}
        if not request.given.keys() & {"hours", "spans"}:
            budget = before.settings.hours
            kept |= {"hours": budget} if budget else {"spans": before.settings.spans}
        plan, models = _planned(project.texts, replace(request, given=kept | request.given))
        changes = dict(plan) | {"models": files.write_models(folder, models)}
    else:
        probe = request.probe and read_probe(request.probe, project.texts, request.language)
        given = {k: v for k, v in request.given.items() if k in _FREE_TO_CHANGE}
        if request.names_texts and given.get("hours", 0) == before.offered_hours:
            del given["hours"]  # The command that started it, so the advised budget stands.
        elif given.keys() & {"hours", "spans"}:
            given = {"hours": None, "offered_hours": None} | given
        changes = dict(_plan(dict(before) | dict(before.settings) | given))
        if probe:
            add_probe(project, probe)
    after = manifest.model_copy(update=changes)
    files.write_manifest(folder, after)
    if _batch_rules(before) != _batch_rules(after) or contents != _contents(folder, after):
        project.record(lambda _: NewPlan())


def warn_of_budget(project: Project) -> None:
    """Once the first batch has shown how many mentions the text is likely to have."""
    progress = project.progress()
    settings, spent = progress.settings, progress.spent
    words = sum(len(text.words) for text in progress.texts)
    mentions = progress.cycles[-1].batch.density * words
    hours = question_of(settings.strategy).hours(settings.costs, mentions, words)
    if not spent.left:
        logger.warning("the budget is spent already; raise --hours or --spans to go on")
    elif spent.budget > (hours if settings.hours else mentions):
        logger.warning(
            "the text cannot fill this budget: its %s have about %s, which take %.1f hours to "
            "label in full. Add text to a new project, or expect to finish early",
            *(counted(words, "word"), counted(mentions, "mention"), hours),
        )
    if progress.plan.held_out and not can_measure(progress.plan):
        logger.info("the budget is too small to measure F1, so nothing is held out")


def _planned(texts: Sequence[Text], request: Request) -> tuple[Plan, dict[str, SavedModel]]:
    given, named = request.given, request.given.get("model")
    named = None if named in CHOOSERS else named
    if not given.keys() >= {"strategy", "k", "m"}:
        given = advised(texts, given, request.probe, request.language, request.is_for_a_plain_tool)
    language = route(texts, request.language, named).language
    if language != ENGLISH:  # The advice may be from the evidence of a swept English domain.
        given = given | {"model": named or DEFAULT}
    models = _models(given, language)
    card = CARDS.get(next(iter(models)))
    guidelines = card.guidelines if card else GUIDELINES["all-entities"]
    usual = {
        "singletons": guidelines.singletons,
        "entities": guidelines.entities,
        "held_out": 0.0 if request.is_for_a_plain_tool else HELD_OUT,
        "overlap": OVERLAP,
    }
    return _plan(usual | given), models


def _plan(values: dict[str, Any]) -> Plan:
    settings = {key: values[key] for key in values.keys() & TrialSettings.model_fields}
    own = {key: values[key] for key in values.keys() & Plan.model_fields}
    return Plan.model_validate(own | {"settings": TrialSettings(**settings)})


def _models(given: dict[str, Any], language: str = ENGLISH) -> dict[str, SavedModel]:
    """By name. The one that fits the declared guidelines comes first."""
    name = given.get("model", DEFAULT)
    if name not in CHOOSERS:
        return {name: read_model(name)}
    names = fitting_sources(given.get("entities"), given.get("singletons"), language)
    return {each: read_model(each) for each in (names if name == AUTO else names[:1])}


def _contents(folder: Path, manifest: Manifest) -> list[str]:
    return [model.fingerprint for model in files.read_models(folder, manifest).values()]


def _batch_rules(plan: Plan) -> tuple[object, ...]:
    """All that a batch depends on, but the size of the budget."""
    settings = plan.settings.model_copy(update={"spans": 1, "hours": bool(plan.settings.hours)})
    return dict(settings), plan.singletons, can_measure(plan) and plan.held_out
