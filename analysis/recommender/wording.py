"""A plan in plain words, and as the command that starts it."""

import shlex
from collections.abc import Mapping
from dataclasses import asdict, dataclass

from analysis.curves.prices import DEFAULT_COSTS
from analysis.names import UNCONSTRAINED, counted
from analysis.recommender.messages import Choice, Question
from analysis.recommender.probe import PROBE_HOURS
from coref.parameters import split_call

_PASSAGES = "mark every mention in {}, and link those that refer to the same thing"
_TASKS = {
    "passages": _PASSAGES.format("short passages that the model picks"),
    "random-passages": _PASSAGES.format("short passages drawn at random"),
    "whole-doc": _PASSAGES.format("whole documents drawn at random"),
    "mentions-only": "mark every mention in short passages drawn at random, with no links",
}
_SPAN_TASK = "see one highlighted phrase at a time, and say whether it is a mention and of what"


@dataclass(frozen=True)
class Paths:
    """Where the user's files are, and how to read them. For a request, these stand in."""

    texts: str = "./texts"
    probe: str = "./probe"
    language: str | None = None
    format: str | None = None
    text_column: str | None = None

    @property
    def reading(self) -> list[str]:
        flags = ("--language", "--format", "--text-column")
        given = zip(flags, (self.language, self.format, self.text_column), strict=True)
        return [self.texts, *(word for flag, value in given if value for word in (flag, value))]


def work_of(choice: Choice) -> str:
    task = _TASKS.get(split_call(choice.strategy)[0], _SPAN_TASK)
    again = "each time the labels double" if choice.growth == 1 else "after each later batch"
    again = f"and again {again}" if choice.growth else "and again after each batch of that size"
    limit = (
        ""
        if choice.m == UNCONSTRAINED
        else f" A batch has at most {counted(int(choice.m), 'document')}."
    )
    return (
        f"For {hours_text(choice.hours)}, or about {counted(choice.spans, 'label')}, annotators "
        f"{task}. The model is retrained after the first {choice.k}, {again}.{limit}"
    )


def hours_text(hours: float) -> str:
    """
    >>> hours_text(0.33), hours_text(1), hours_text(9.51)
    ('20 minutes', '1 hour', '9.5 hours')
    """
    if hours < 0.95:
        return counted(round(60 * hours), "minute")
    return f"{round(hours, 1):g} hour{'s' * (round(hours, 1) != 1)}"


def annotate_command(choice: Choice, question: Question, paths: Paths, probed: bool) -> str:
    flags = {
        "model": choice.source_model,
        "fine-tuning": choice.fine_tuning,
        **{"strategy": choice.strategy, "k": choice.k, "m": choice.m},
        **({"growth": f"{choice.growth:g}"} if choice.growth else {}),
        **({"hours": f"{choice.hours:g}"} if question.hours else {"spans": choice.spans}),
        **({"probe": paths.probe} if probed else {}),
    }
    return _command("annotate", paths, flags, question)


def probe_command(source: str, question: Question, paths: Paths) -> str:
    flags = {"model": source, "strategy": "random-passages", "hours": f"{PROBE_HOURS:.2f}"}
    return _command("annotate", paths, flags | {"held-out": 0, "project": "probe"}, question)


def predict_command(source: str, paths: Paths) -> str:
    return shlex.join(["corefsweep", "predict", *paths.reading, "--model", source])


def _command(name: str, paths: Paths, flags: Mapping[str, object], question: Question) -> str:
    usual = asdict(DEFAULT_COSTS)
    prices = {key: f"{s:g}" for key, s in asdict(question.costs).items() if s != usual[key]}
    given = {**flags, **prices} | ({"entities": question.entities} if question.entities else {})
    words = [
        part for key, value in given.items() for part in (f"--{key.replace('_', '-')}", str(value))
    ]
    rule = {None: [], True: ["--singletons"], False: ["--no-singletons"]}[question.singletons]
    return shlex.join(["corefsweep", name, *paths.reading, *words, *rule])
