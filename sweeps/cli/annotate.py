"""`corefsweep annotate`."""

from __future__ import annotations

import logging
import shlex
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from cyclopts import Parameter

from coref.errors import SettingsError
from sweeps.cli.inputs import Format, Language

if TYPE_CHECKING:
    from coref.annotation.folder import Manifest
    from coref.document import Text
    from coref.settings import TrialSettings

logger = logging.getLogger(__name__)


def annotate(
    texts: str,
    /,
    *,
    project: Path | None = None,
    strategy: str | None = None,
    k: Annotated[str | None, Parameter(name=["--k", "-k"])] = None,
    m: Annotated[str | None, Parameter(name=["--m", "-m"])] = None,
    spans: str | None = None,
    seed: int | None = None,
    model: str | None = None,
    fine_tuning: str | None = None,
    format: Format = None,
    language: Language = None,
    port: int = 8100,
    no_page: bool = False,
    ignore_changes: bool = False,
    device: str = "auto",
) -> None:
    """Start or resume a labelling project, and serve its page on this machine until Ctrl-C.

    Parameters
    ----------
    texts
        A folder or file of raw text, or a corpus. To resume, the project's folder will do too.
    project
        The project's folder. By default NAME-labels, in the current folder.
    strategy
        By default, the recommender's best of those that ask about single spans.
    k
        Answers in a cycle. By default, the recommender's.
    m
        The most documents in a cycle, or `all`. By default, the recommender's.
    spans
        The budget: 300 by default. It can be changed when resuming.
    seed
        Breaks ties between spans. By default, 0.
    model
        The source model: a file from `corefsweep train`. By default the shipped one.
    fine_tuning
        The recipe, as for `corefsweep al`. By default head.
    port
        The page's port on 127.0.0.1.
    no_page
        Prepare the first batch and stop, for use with `corefsweep project`.
    ignore_changes
        Go on with the project's own copy of the texts, although labelled files have changed.
    device
        `cpu`, `cuda` or `auto`.
    """
    from analysis.api.serving import address, listen, run
    from coref.annotation import folder as files
    from sweeps.annotation.app import create_app
    from sweeps.cli.project import find_own_code, opened

    given = _given(strategy, fine_tuning, k, m, spans, seed)
    path = Path(texts).expanduser()
    source = None if files.is_project(path) else str(path.resolve()) if path.exists() else texts
    folder = path if source is None else project or Path(f"{Path(source).stem}-labels")
    listener = None if no_page else listen("127.0.0.1", port)
    if source and not files.is_project(folder):
        _start(folder, source, model, given, format, language)
        labelling = opened(folder, device)
    else:
        manifest = _resumed(folder, source, model, given)
        labelling = opened(folder, device, manifest.source, refuse_changes=not ignore_changes)
        files.write_manifest(folder, manifest)
        logger.info("resuming %s", folder)
    find_own_code(labelling)
    labelling.advance()
    if listener is None:
        print(f"corefsweep project batch {shlex.quote(str(folder))}")
        return
    labelling.assistant  # noqa: B018 - loaded now, so that the page never waits for it
    print(f"Annotate at {address(listener)}", flush=True)
    run(create_app(labelling), listener)


def _given(
    strategy: str | None,
    fine_tuning: str | None,
    k: str | None,
    m: str | None,
    spans: str | None,
    seed: int | None,
) -> dict[str, Any]:
    """The flags that were given, read as `corefsweep al` reads them."""
    from coref.annotation.asking import check_askable
    from sweeps.planning.plug_ins import find_plug_ins
    from sweeps.specs.active import ActiveSpec
    from sweeps.specs.loading import load_spec

    flags = {"strategies": strategy, "fine_tuning": fine_tuning, "k": k, "m": m, "spans": spans}
    spec = load_spec(ActiveSpec, None, flags).spec
    if seed is not None and seed < 0:
        raise SettingsError(f"--seed must be at least 0, not {seed}")
    find_plug_ins(spec.strategies, spec.fine_tuning, [Path.cwd()])
    check_askable(spec.strategies[0])
    if spec.fine_tuning[0].training.patience:
        raise SettingsError(f"{fine_tuning} stops early on a dev set, and a project has none")
    values = {
        "strategy": (strategy, spec.strategies[0]),
        "fine_tuning": (fine_tuning, spec.fine_tuning[0]),
        "k": (k, spec.k[0]),
        "m": (m, spec.m[0]),
        "spans": (spans, spec.spans),
        "seed": (seed, seed),
    }
    return {name: value for name, (flag, value) in values.items() if flag is not None}


def _start(
    folder: Path,
    source: str,
    model: str | None,
    given: dict[str, Any],
    format: str | None,
    language: str | None,
) -> None:
    from coref.annotation import folder as files
    from coref.corpora.unlabelled import load_texts
    from coref.models.routing import route
    from coref.models.store import read_model
    from sweeps.specs.active import DEFAULT_RECIPE

    files.check_new(folder, source)
    texts = load_texts(source, format, language)
    model = route(texts, language, model, english="default").model
    saved = read_model(model)
    settings = _advised(texts, model, {"fine_tuning": DEFAULT_RECIPE} | given)
    files.create(folder, source, texts, saved, settings, format)
    logger.info(
        "started %s on %d documents: %s, k = %d, m = %s, %d spans, learning by %s",
        *(folder, len(texts), settings.strategy, settings.k, settings.m or "all", settings.spans),
        settings.fine_tuning.method,
    )


def _advised(texts: Sequence[Text], model: str, given: dict[str, Any]) -> TrialSettings:
    from analysis import EvidenceError
    from analysis.names import points
    from analysis.recommender.adviser import Adviser, ask
    from coref.active.questions import SpanQuestion
    from coref.active.strategies import load_strategy
    from coref.settings import TrialSettings

    if given.keys() >= {"strategy", "k", "m"}:
        return TrialSettings(**given)
    try:
        adviser = Adviser(model)
    except EvidenceError:
        logger.warning("this model has no evidence, so the settings are the default model's")
        adviser = Adviser()
    known = {plan.strategy for plan in adviser.evidence.curves.plans}
    built_in = (name for name in known if ":" not in name)
    by_span = {name for name in built_in if load_strategy(name).question == SpanQuestion()}
    wanted = known & {given["strategy"]} if "strategy" in given else by_span
    question = ask(spans=given.get("spans"), without=sorted(known - wanted) if wanted else None)
    advice = adviser.about_texts(texts, question)
    logger.info(
        "the recommender advises %s, k = %d, m = %s: about %s F1, with %s confidence",
        *(advice.strategy, advice.k, advice.m),
        *(points(advice.expected_gain, signed=True), advice.confidence),
    )
    m = None if advice.m == "all" else advice.m
    return TrialSettings(**{"strategy": advice.strategy, "k": advice.k, "m": m} | given)


def _resumed(
    folder: Path, source: str | None, model: str | None, given: dict[str, Any]
) -> Manifest:
    from coref.annotation import folder as files
    from coref.models.store import read_model

    manifest = files.read_manifest(folder)
    differing = [
        n for n, value in given.items() if n != "spans" and getattr(manifest.settings, n) != value
    ]
    if model and read_model(model).content != read_model(folder / files.SOURCE_MODEL).content:
        differing.append("model")
    if differing:
        raise SettingsError(
            f"{folder} was started with another --{differing[0].replace('_', '-')}; leave that "
            "flag out, or start a new project with --project"
        )
    if source and source != manifest.source and Path(manifest.source).exists():
        raise SettingsError(
            f"{folder} is the project of {manifest.source}; give another with --project"
        )
    changes = {
        "source": source or manifest.source,
        "settings": manifest.settings.model_copy(update=given),
    }
    return manifest.model_copy(update=changes)
