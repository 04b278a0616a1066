"""From the flags of `annotate` to a project that is new, resumed, or under a new plan."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from analysis.names import counted
from coref.annotation.exchange.probe import read_probe
from coref.annotation.measuring.held_out import can_measure
from coref.annotation.project import Project
from coref.annotation.storage import folder as files
from coref.annotation.storage.events import NewPlan, ProbeLabels
from coref.annotation.storage.folder import Manifest, ProjectSetup
from coref.corpora.unlabelled import load_texts
from coref.document import Text
from coref.errors import SettingsError
from coref.formats.language import ENGLISH
from coref.models.cards import CARDS, CHOOSERS, DEFAULT, GUIDELINES
from coref.models.routing import language_of, route
from coref.models.sources import choose_sources
from coref.models.store import SavedModel
from coref.settings import TrialSettings
from coref.shell import as_path
from sweeps.annotation.advice import advised
from sweeps.annotation.migrations import was_started_with

logger = logging.getLogger(__name__)

_FREE_TO_CHANGE = ("spans", "hours", "costs", "entities", "held_out", "overlap")


@dataclass(frozen=True)
class StartOptions:
    """What the user asked of `annotate`."""

    given: dict[str, Any]
    """The flags that were given: `model`, and fields of `ProjectSetup` and `TrialSettings`."""
    probe: str | None
    language: str | None
    names_texts: bool
    """Whether the command named the texts, and not the project's folder."""

    def is_own_probe(self, folder: Path) -> bool:
        """Whether the project is its own probe, which is how it goes on under a new plan."""
        return bool(self.probe) and Path(str(self.probe)).expanduser().resolve() == folder.resolve()


def start(
    folder: Path, source: str, format: str | None, text_column: str | None, options: StartOptions
) -> ProbeLabels | None:
    """Create a project, and return the probe's labels for `add_probe`. A bad flag creates none."""
    files.check_new(folder, source)
    _models(options.given)
    texts = load_texts(source, format, options.language, text_column)
    probe = read_probe(options.probe, texts, options.language) if options.probe else None
    setup, models = _planned(texts, options)
    files.create(folder, source, texts, models, setup, format, text_column)
    return probe


def add_probe(project: Project, probe: ProbeLabels) -> None:
    """Store a probe's labels, unless the project has just these."""
    project.record(lambda progress: None if progress.ledger.probe == probe else probe)


def check_resumable(folder: Path, source: str | None, options: StartOptions) -> Manifest:
    """Return the manifest with the texts' present place, and write nothing.

    Raises `SettingsError` if a flag would change the plan that the project was started with.
    """
    manifest = files.read_manifest(folder)
    if source and source != manifest.source and Path(manifest.source).exists():
        raise SettingsError(
            f"{folder} is the project of {manifest.source}; give another with --project"
        )
    now = dict(manifest) | dict(manifest.settings) | {"model": _fingerprints(folder, manifest)}
    wanted = {k: v for k, v in options.given.items() if k not in _FREE_TO_CHANGE}
    if "model" in wanted:
        language = language_of(files.read_texts(folder, manifest), options.language)
        models = _models(now | options.given, language)
        wanted["model"] = [model.fingerprint for model in models.values()]
        if was_started_with(now["model"], options.given["model"], list(models)):
            del wanted["model"]  # It goes on from its own copy, whatever is shipped now.
    differing = [name for name, value in wanted.items() if now[name] != value]
    if differing and not options.is_own_probe(folder):
        raise SettingsError(
            f"{folder} was started with another --{differing[0].replace('_', '-')}. Leave that "
            "flag out, start a new project with --project, or keep its labels under the new plan "
            f"with --probe {as_path(folder)}"
        )
    return manifest.model_copy(update={"source": source or manifest.source})


def resume(project: Project, manifest: Manifest, options: StartOptions) -> None:
    """Store what the flags change. If the open batch no longer fits the plan, drop it."""
    folder, before = project.folder, project.manifest
    fingerprints = _fingerprints(folder, before)
    if options.is_own_probe(folder):
        kept: dict[str, Any] = {"seed": before.settings.seed, "costs": before.settings.costs}
        kept |= {"overlap": before.overlap}
        # A probe holds nothing out, but the project that grows from it should.
        kept |= {"held_out": before.held_out} if before.held_out else {}
        if not options.given.keys() & {"hours", "spans"}:
            budget = before.settings.hours
            kept |= {"hours": budget} if budget else {"spans": before.settings.spans}
        setup, models = _planned(project.texts, replace(options, given=kept | options.given))
        changes = dict(setup) | {"models": files.write_models(folder, models)}
    else:
        probe = options.probe and read_probe(options.probe, project.texts, options.language)
        given = {k: v for k, v in options.given.items() if k in _FREE_TO_CHANGE}
        if options.names_texts and given.get("hours", 0) == before.offered_hours:
            del given["hours"]  # The command that started it, so the advised budget stands.
        elif given.keys() & {"hours", "spans"}:
            given = {"hours": None, "offered_hours": None} | given
        changes = dict(_setup(dict(before) | dict(before.settings) | given))
        if probe:
            add_probe(project, probe)
    after = manifest.model_copy(update=changes)
    files.write_manifest(folder, after)
    if _batch_rules(before) != _batch_rules(after) or fingerprints != _fingerprints(folder, after):
        project.record(lambda _: NewPlan())


def warn_of_budget(project: Project) -> None:
    """Say if the budget is spent, too large for the text, or too small to measure F1.

    There must be a batch, which shows how many mentions the text is likely to have.
    """
    progress = project.progress()
    settings, spent = progress.settings, progress.spent
    words = sum(len(text.words) for text in progress.texts)
    mentions = progress.cycles[-1].batch.density * words
    hours = progress.question.hours(settings.costs, mentions, words)
    if not spent.left:
        logger.warning("the budget is spent already; raise --hours or --spans to go on")
    elif spent.budget > (hours if settings.hours else mentions):
        logger.warning(
            "the text cannot fill this budget: its %s have about %s, which take %.1f hours to "
            "label in full. Add text to a new project, or expect to finish early",
            *(counted(words, "word"), counted(mentions, "mention"), hours),
        )
    if progress.setup.held_out and not can_measure(progress.setup):
        logger.info("the budget is too small to measure F1, so nothing is held out")


def _planned(
    texts: Sequence[Text], options: StartOptions
) -> tuple[ProjectSetup, dict[str, SavedModel]]:
    """The setup and the source models, by the flags, the advice and the defaults in turn."""
    given, named = options.given, options.given.get("model")
    named = None if named in CHOOSERS else named
    if not given.keys() >= {"strategy", "k", "m"}:
        given = advised(texts, given, options.probe, options.language)
    language = route(texts, options.language, named).language
    if language != ENGLISH:  # The advice may be from the evidence of a swept English domain.
        given = given | {"model": named or DEFAULT}
    models = _models(given, language)
    card = CARDS.get(next(iter(models)))
    guidelines = card.guidelines if card else GUIDELINES["all-entities"]
    usual = {"singletons": guidelines.singletons, "entities": guidelines.entities}
    return _setup(usual | given), models


def _setup(values: dict[str, Any]) -> ProjectSetup:
    settings = {key: values[key] for key in values.keys() & TrialSettings.model_fields}
    own = {key: values[key] for key in values.keys() & ProjectSetup.model_fields}
    return ProjectSetup.model_validate(own | {"settings": TrialSettings(**settings)})


def _models(given: dict[str, Any], language: str = ENGLISH) -> dict[str, SavedModel]:
    """By name. The one that fits the declared guidelines comes first."""
    name = given.get("model", DEFAULT)
    return choose_sources(name, given.get("entities"), given.get("singletons"), language)


def _fingerprints(folder: Path, manifest: Manifest) -> list[str]:
    return [model.fingerprint for model in files.read_models(folder, manifest).values()]


def _batch_rules(setup: ProjectSetup) -> tuple[object, ...]:
    """All that a batch depends on, but the size of the budget."""
    settings = setup.settings.model_copy(update={"spans": 1, "hours": bool(setup.settings.hours)})
    return dict(settings), setup.singletons, can_measure(setup) and setup.held_out
