"""`corefsweep project label` and `discard`: a language model's answers to a project's passages."""

import logging
import time
from collections import Counter

from coref.errors import AnnotatorError, SettingsError
from sweeps.cli.flags.inputs import ProjectFolder
from sweeps.cli.flags.project_argument import find_own_code, opened

logger = logging.getLogger(__name__)

REPORT_SECONDS = 30


def label(
    project: ProjectFolder,
    /,
    *,
    url: str,
    model: str,
    passages: int | None = None,
    max_tokens: int | None = None,
    device: str = "auto",
) -> None:
    """Have a language model label passages. This sends their text to the address that you give.

    Its answers are stored as model-labelled. They train, and never measure F1. The endpoint's key
    is read from OPENAI_API_KEY.

    Example: `corefsweep project label notes-labels --url http://127.0.0.1:8080/v1 --model llama`

    Parameters
    ----------
    url
        The base address of an OpenAI-compatible endpoint.
    model
        The language model's name at that endpoint.
    passages
        How many it is to have labelled in all, besides the held-out ones: 50 by default.
    max_tokens
        Send no more requests once this run has used so many tokens.
    device
        Where the project's own model is fine-tuned: `cpu`, `cuda` or `auto`.
    """
    from analysis.names import counted
    from coref.active.annotators.chat import Chat, OutOfTokens, checked_url
    from coref.annotation import model_labelling as by_model
    from coref.annotation.project import annotator_name
    from coref.annotation.storage.folder import REPLIES
    from coref.annotation.tasks import MODEL
    from sweeps.annotation.status import status

    for flag, value, least in (("passages", passages, 0), ("max-tokens", max_tokens, 1)):
        if value is not None and value < least:
            raise SettingsError(f"--{flag} must be at least {least}, not {value}")
    url, name = checked_url(url), annotator_name(MODEL + model)
    labelling = opened(project, device)
    find_own_code(labelling)
    examples = by_model.examples(labelling.advance())
    wanted = by_model.PASSAGES if passages is None else passages
    guidelines = by_model.guidelines_of(labelling)
    chat = Chat(url, model, guidelines, project / REPLIES, examples, max_tokens)
    if tasks := by_model.open_to_model(labelling, name, wanted):
        logger.info(
            "sending the text of %s to %s, with the guidelines and %s that people confirmed",
            *(counted(len(tasks), "passage"), url, counted(len(examples), "example")),
        )
    else:
        logger.info("%s has answered %d passages, or all there are; see --passages", name, wanted)
    problems, reported = Counter[str](), time.monotonic()
    try:
        for problem in by_model.label(labelling, chat, name, tasks):
            problems[problem] += 1
            if time.monotonic() - reported > REPORT_SECONDS:
                logger.info("%d of %d, %d tokens", problems.total(), len(tasks), chat.tokens)
                reported = time.monotonic()
    except OutOfTokens as error:
        logger.warning("%s; the same command goes on from here", error)
    except AnnotatorError as error:
        kept = f"{counted(problems.total(), 'answer')} of this run came before, and are kept"
        raise AnnotatorError(f"{error}. {kept}" if problems else str(error)) from None
    usable = problems.pop("", 0)
    for problem, number in problems.most_common():
        logger.warning("replies that are not trained on, as %s: %d", problem, number)
    print(
        f"stored {counted(usable, 'model-labelled answer')}; {problems.total()} more could not be "
        f"used; {counted(chat.tokens, 'token')}",
        flush=True,
    )
    labelling.advance()
    if said := status(labelling)["says"].get("models"):
        print(said)


def discard(project: ProjectFolder, /, *, annotator: str, restore: bool = False) -> None:
    """Stop training on a model's answers, and open their passages again. People's reviews stay.

    Example: `corefsweep project discard notes-labels --annotator model:llama`

    Parameters
    ----------
    annotator
        The model's name, as `project status` gives it.
    restore
        Train on them again.
    """
    from coref.annotation import model_labelling as by_model
    from coref.annotation.project import annotator_name

    labelling = opened(project)
    by_model.discard(labelling, annotator_name(annotator), restore)
    print(f"model-labelled passages that train now: {len(labelling.progress().model_labelled)}")
