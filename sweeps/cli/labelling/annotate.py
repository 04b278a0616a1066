"""`corefsweep annotate`: starts or resumes a labelling project, and serves its page."""

from __future__ import annotations

import logging
from pathlib import Path
from typing import Annotated, Any, Literal

from cyclopts import Parameter

from coref.errors import SettingsError
from coref.shell import as_path
from sweeps.cli.flags.costs import Costs
from sweeps.cli.flags.inputs import Format, Language, TextColumn
from sweeps.cli.flags.model_argument import model_file
from sweeps.cli.flags.project_argument import find_own_code, opened

logger = logging.getLogger(__name__)

_PLAN, _GUIDELINES, _TEAM = "The plan", "Your guidelines", "Measuring, and several annotators"


def annotate(
    texts: str,
    /,
    *,
    project: Path | None = None,
    hours: Annotated[str | None, Parameter(group=_PLAN)] = None,
    spans: Annotated[str | None, Parameter(group=_PLAN)] = None,
    model: Annotated[str | None, Parameter(group=_PLAN)] = None,
    fine_tuning: Annotated[str | None, Parameter(group=_PLAN)] = None,
    strategy: Annotated[str | None, Parameter(group=_PLAN)] = None,
    k: Annotated[str | None, Parameter(name=["--k", "-k"], group=_PLAN)] = None,
    m: Annotated[str | None, Parameter(name=["--m", "-m"], group=_PLAN)] = None,
    growth: Annotated[str | None, Parameter(group=_PLAN)] = None,
    probe: Annotated[str | None, Parameter(group=_PLAN)] = None,
    seed: Annotated[int | None, Parameter(group=_PLAN)] = None,
    entities: Annotated[
        Literal["all", "some", "people"] | None, Parameter(group=_GUIDELINES)
    ] = None,
    singletons: Annotated[
        bool | None, Parameter(negative="--no-singletons", group=_GUIDELINES)
    ] = None,
    notes: Annotated[Path | None, Parameter(group=_GUIDELINES)] = None,
    held_out: Annotated[float | None, Parameter(group=_TEAM)] = None,
    overlap: Annotated[float | None, Parameter(group=_TEAM)] = None,
    host: Annotated[str, Parameter(group=_TEAM)] = "127.0.0.1",
    format: Format = None,
    language: Language = None,
    text_column: TextColumn = None,
    port: int = 8100,
    no_page: bool = False,
    ignore_changes: bool = False,
    device: str = "auto",
    costs: Costs = Costs(),
) -> None:
    """Start or resume a labelling project, and serve its page until Ctrl-C.

    Parameters
    ----------
    texts
        A folder, file or table of raw text, or a corpus. To resume, the project's folder will do.
    project
        The project's folder. By default NAME-labels, in the current folder.
    hours
        The budget in annotator hours. The rest of the plan is by default the recommender's.
    spans
        The budget in labels: 300 by default. Either budget can be changed when resuming.
    model
        The source model: a name from `corefsweep models`, `default`, `auto`, or a file.
    fine_tuning
        The recipe, as for `corefsweep al`.
    strategy
        What is asked, and how it is chosen, as for `corefsweep al`.
    k
        Labels in a cycle, after which the model learns.
    m
        The most documents in a cycle, or `all`.
    growth
        A cycle takes this share of the labels so far, where that is more than k.
    probe
        A project or an annotated corpus, whose labels train and count toward the budget. Name the
        project itself to go on with it under a new plan.
    seed
        Breaks ties, and draws the held-out passages. By default, 0.
    entities
        Mark `all` entities, `some` (people, places and organisations), or single `people`. By
        default, as the source model does.
    singletons
        Whether to mark an entity that is mentioned once. By default, as the source model does.
    notes
        A text file of the team's own rules, which the page shows.
    held_out
        The share of the budget that goes to measuring F1: 0.2 by default.
    overlap
        The share of the tasks that a second annotator does too: 0.1 by default.
    host
        The address to listen on. Any but loopback needs a token in COREFSWEEP_API_TOKEN.
    port
        The page's port.
    no_page
        Prepare the first batch and stop, for use with `corefsweep project`.
    ignore_changes
        Go on with the project's own copy of the texts, although labelled files have changed.
    device
        `cpu`, `cuda` or `auto`.
    """
    from analysis.api.serving import address, listen, run
    from coref.annotation.storage import folder as files
    from coref.formats import read_text
    from sweeps.annotation import starting
    from sweeps.annotation.app import create_app
    from sweeps.annotation.status import budget_in_words, plan_in_words
    from sweeps.cli.advice.serve import token_for

    flags = {"strategies": strategy, "fine_tuning": fine_tuning, "k": k, "m": m, "growth": growth}
    given = _as_in_a_sweep(
        flags | {"model": model_file(model), "spans": spans, "hours": hours}
    ) | _checked(
        {"seed": seed, "costs": costs.if_given()}
        | {"entities": entities, "singletons": singletons}
        | {"held_out": held_out, "overlap": overlap}
    )
    rules = read_text(notes, error=SettingsError) if notes else None
    path = Path(texts).expanduser()
    source = None if files.is_project(path) else str(path.resolve()) if path.exists() else texts
    folder = path if source is None else project or Path(f"{Path(source).stem}-labels")
    options = starting.StartOptions(given, probe, language, names_texts=bool(source))
    token = None if no_page else token_for(host)
    listener = None if no_page else listen(host, port)
    if is_new := bool(source and not files.is_project(folder)):
        labelled = starting.start(folder, str(source), format, text_column, options)
        labelling = opened(folder, device)
        if labelled:
            starting.add_probe(labelling, labelled)
    else:
        manifest = starting.check_resumable(folder, source, options)
        labelling = opened(folder, device, manifest.source, refuse_changes=not ignore_changes)
        starting.resume(labelling, manifest, options)
    if rules is not None:
        files.give_notes(folder, rules)
    progress = labelling.progress()
    logger.info(
        "%s %s, on %d documents: %s; %s",
        *("started" if is_new else "resuming", folder, len(labelling.texts)),
        *(plan_in_words(progress), budget_in_words(progress)),
    )
    find_own_code(labelling)
    progress = labelling.advance()
    if is_new or hours or spans:
        starting.warn_of_budget(labelling)
    if listener is None:
        print(f"corefsweep project batch {as_path(folder)}")
        return
    labelling.assistant.loop_behind_batch(progress)  # Now, so that the page never waits for it.
    print(f"Annotate at {address(listener)}", flush=True)
    run(create_app(labelling, token), listener)


def _as_in_a_sweep(flags: dict[str, str | None]) -> dict[str, Any]:
    """The flags that were given, read as `corefsweep al` reads them."""
    from sweeps.planning.plug_ins import find_plug_ins
    from sweeps.specs.active import ActiveSpec
    from sweeps.specs.loading import load_spec

    spec = load_spec(ActiveSpec, None, flags).spec
    find_plug_ins(spec.strategies, spec.fine_tuning, [Path.cwd()])
    if spec.fine_tuning[0].training.patience:
        raise SettingsError(
            f"{flags['fine_tuning']} stops early on a dev set, and a project has none"
        )
    values = {key: getattr(spec, key) for key, flag in flags.items() if flag is not None}
    return {
        "strategy" if key == "strategies" else key: value[0] if isinstance(value, tuple) else value
        for key, value in values.items()
    }


def _checked(flags: dict[str, Any]) -> dict[str, Any]:
    """The flags that were given, of those that a sweep does not have."""
    given = {key: value for key, value in flags.items() if value is not None}
    if given.get("seed", 0) < 0:
        raise SettingsError(f"--seed must be at least 0, not {given['seed']}")
    for key, most in {"held_out": 0.5, "overlap": 1}.items():
        if not 0 <= given.get(key, 0) <= most:
            flag = key.replace("_", "-")
            raise SettingsError(f"--{flag} is a share from 0 to {most}, not {given[key]:g}")
    return given
