"""`corefsweep errors`: a system's or a trial's errors by kind, or what two models disagree on."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Parameter, validators

from coref.document import Document
from coref.errors import SettingsError
from sweeps.cli.flags.cell import CellFlags
from sweeps.cli.flags.inputs import Language, TextColumn
from sweeps.outputs import check_output, write_output

_EXAMPLES = {"text": 3, "html": 50, "json": None}


def errors(
    key: str | None = None,
    response: Path | None = None,
    /,
    *,
    between: tuple[str, str] | None = None,
    to: Literal["text", "html", "json"] | None = None,
    output: Path | None = None,
    examples: Annotated[int | None, Parameter(validator=validators.Number(gte=0))] = None,
    no_singletons: bool = False,
    format: str | None = None,
    key_format: str | None = None,
    language: Language = None,
    text_column: TextColumn = None,
    as_json: Annotated[bool, Parameter(name="--json")] = False,
    device: str = "auto",
    cell: CellFlags = CellFlags(),
) -> None:
    """Sort a system's errors by kind, with the F1 that each kind costs and examples in context.

    With --sweep, show a trial's remaining errors, those that its labels mended, and what it picked.
    With --between, show what changed from one model to another on text that has no labels.

    Parameters
    ----------
    key
        The gold file or folder, in any corpus format, or a catalogue name. With --between, any
        text that `predict` reads.
    response
        The system's file or folder, in any corpus format.
    between
        The old model and the new one, each as `predict --model` takes it.
    to
        By default `text`, or `html` or `json` if the name of --output ends that way.
    output
        The file to write, in place of standard output.
    examples
        How many of each kind to give: by default 3 in text, 50 in HTML, and all in JSON.
    no_singletons
        Drop clusters of one mention from both sides.
    format
        The response's format, and the key's if that is not recognised.
    key_format
        The key's format.
    as_json
        The same as `--to json`: one object, with scores from 0 to 1.
    device
        For a trial or --between: `cpu`, `cuda` or `auto`.
    """
    from sweeps.views.errors import changes_view, errors_view, trial_view

    form, singletons = _form(to, as_json, output), not no_singletons
    limit = _EXAMPLES[form] if examples is None else examples
    check_output(output, key, response, *(between or ()), cell.corpus, cell.model)
    if text_column and not between:
        raise SettingsError("--text-column is for the text of --between")
    if key and response and not between and cell == CellFlags():
        from coref.corpora.pairing import read_pairs
        from coref.error_analysis.analysis import ErrorAnalysis

        pairs = read_pairs(key, response, format, key_format, language)
        summary, view = ErrorAnalysis(pairs, singletons).summary(limit), errors_view
    elif key and between and not response and cell == CellFlags():
        from coref.corpora.unlabelled import stream_unlabelled
        from coref.error_analysis.changes import changes

        documents = list(stream_unlabelled(key, format or key_format, language, text_column))
        old, new = _predictions(between, documents, language, device)
        summary = {"old": between[0], "new": between[1], **changes(old, new, singletons, limit)}
        view = changes_view
    elif not key and not between and cell != CellFlags():
        from sweeps.results.cell_errors import cell_errors

        if format or key_format:
            raise SettingsError("a trial's corpus is read as its sweep read it; leave --format out")
        summary, view = cell_errors(cell.opened(), device, singletons, limit), trial_view
    else:
        raise SettingsError(
            "give either a key and a response, or a text with --between OLD NEW, or else a trial "
            "with --sweep"
        )
    if form == "json":
        write_output(output, json.dumps(summary) + "\n")
    else:
        write_output(output, view(summary).as_page() if form == "html" else view(summary).as_text())


def _form(to: str | None, as_json: bool, output: Path | None) -> str:
    if as_json and to not in (None, "json"):
        raise SettingsError(f"give --json or --to {to}, not both")
    ending = output.suffix.lower().removeprefix(".") if output else ""
    return to or ("json" if as_json else ending if ending in _EXAMPLES else "text")


def _predictions(
    models: Sequence[str], documents: Sequence[Document], language: str | None, device: str
) -> list[list[Document]]:
    """For each model, the documents with the clusters that `corefsweep predict` gives."""
    from joblib import cpu_count

    import coref
    from coref.corpora.unlabelled import text_of
    from coref.threads import use_one_thread
    from sweeps.cli.flags.model_argument import model_file
    from sweeps.cli.models.predict import clustered, with_progress

    use_one_thread()
    resolvers = [coref.load(model_file(name, device), device, language=language) for name in models]
    found = []
    for resolver in resolvers:
        links = (own for _, own in resolver.links(map(text_of, documents), cpu_count()))
        pairs = with_progress(zip(documents, links, strict=True))
        found.append([clustered(*pair, no_singletons=False) for pair in pairs])
    return found
