"""The axes of a sweep, the plan that they make up, and the columns of results. Imports no library.

`Plan` is the one list of the axes. A spec's grid, a search's space, the flags of `al` and `tune`,
run names, MLflow's params and the tables all follow from it. An axis has one name everywhere: as a
field of `coref.settings.TrialSettings`, a column, a param and, with hyphens, a flag.
"""

import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Annotated, Any, NamedTuple, get_type_hints

from analysis.names import UNCONSTRAINED, strategy_order


def document_limit(m: str) -> float:
    """A table's m as a number, which is infinite for `all`."""
    return math.inf if m == UNCONSTRAINED else int(m)


@dataclass(frozen=True)
class Axis:
    """One setting that a sweep can vary."""

    name: str
    title: str
    """What a sentence calls it."""
    plural: str
    kind: type
    """The type of its values in a table."""
    default: Any = None
    """The value that a run's name leaves out. With None, every name and table must have one."""
    order: Callable[[Any], Any] | None = None
    """The key to sort its values by, if not by themselves."""
    shown: Callable[[Any], str] | None = None
    """How a label writes a value, if not as `name = value`."""
    help: str = ""
    """The text of its flag."""

    def value(self, given: Any) -> Any:
        """A setting or a param as a table holds it. None, which means no limit, is `all`."""
        return UNCONSTRAINED if given is None else self.kind(given)

    def param(self, given: Any) -> str:
        """A value as MLflow holds it."""
        return str(self.value(given))

    def sort_key(self, value: Any) -> Any:
        """Sorts the default first, and the other values by `order`."""
        return value != self.default, self.order(value) if self.order else value

    def sorted(self, values: Iterable[Any]) -> list[Any]:
        """The distinct values, in the order of `sort_key`."""
        return sorted(set(values), key=self.sort_key)

    def label(self, value: Any) -> str:
        """A value as a person reads it.

        >>> STRATEGY.label("badge"), AXES["annotator_error"].label(0.1)
        ('badge', '10% error')
        """
        if self.shown:
            return self.shown(value)
        return f"{self.name}\N{NO-BREAK SPACE}=\N{NO-BREAK SPACE}{value}"


MODEL = Axis(
    "model",
    "source model",
    "source models",
    str,
    "default",
    shown=str,
    help="Source models: names from `corefsweep models`, files from `corefsweep train`, or `auto` "
    "for the labels to choose. The name `default` stands for the shipped one that fits a domain.",
)
FINE_TUNING = Axis(
    "fine_tuning",
    "recipe",
    "recipes",
    str,
    "head",
    shown=str,
    help="Recipes: head, encoder, adapt, threshold, gradient, paper or your own module:name, with "
    "any parameters as in 'gradient(epochs=5)'.",
)
ANNOTATOR_ERROR = Axis(
    "annotator_error",
    "annotator error",
    "error rates",
    float,
    0.0,
    shown=lambda share: f"{100 * share:g}% error",
    help="Shares of wrong answers, such as 0.1 or 10%.",
)
ANNOTATOR = Axis(
    "annotator",
    "annotator",
    "annotators",
    str,
    "gold",
    shown=str,
    help="Who labels: `gold` for people, a file of predictions for the pool, module:function, or "
    "an endpoint as in 'http://127.0.0.1:8080/v1(model=qwen)'. With (checked=true), people check.",
)
STRATEGY = Axis(
    "strategy",
    "strategy",
    "strategies",
    str,
    order=strategy_order,
    shown=str,
    help="Built-in strategies or your own module:name, with any parameters as in "
    "'passages(words=120)'.",
)
K = Axis("k", "k", "values of k", int, help="Spans labelled in a cycle.")
M = Axis(
    "m",
    "m",
    "values of m",
    str,
    order=document_limit,
    help="The most documents read in a cycle, or `all`.",
)
SEED = Axis("seed", "seed", "seeds", int)
ROLLBACK = Axis("rollback", "rollback", "rollbacks", int)

SOURCE = "source"
"""The column, and the param, that names the model which a run really started from. It is no axis:
`default` stands for another model in each domain, and is still one plan across them."""
BASELINES = "baselines"
"""The column with a JSON object of other systems' F1 on a row's scored documents, by name."""


class Plan(NamedTuple):
    """What a team decides, and how often its people err. A trial is a plan, a domain and a seed.

    >>> plan = Plan.of({"strategy": "badge", "k": "50", "m": None, "fine_tuning": "threshold"})
    >>> plan.run_name
    'badge k=50 m=all fine_tuning=threshold'
    >>> plan.params["annotator_error"]
    '0.0'
    """

    model: Annotated[str, MODEL]
    """A shipped model's name, a file's name, `default` or `auto`. See `SOURCE`."""
    fine_tuning: Annotated[str, FINE_TUNING]
    """The recipe, with any parameters that are not its defaults: `head(link_freedom=4.0)`."""
    annotator_error: Annotated[float, ANNOTATOR_ERROR]
    strategy: Annotated[str, STRATEGY]
    """The strategy, with any parameters: `passages(words=120)`."""
    k: Annotated[int, K]
    m: Annotated[str, M]
    annotator: Annotated[str, ANNOTATOR] = ANNOTATOR.default
    """`gold`, or a program's name with its price: `qwen(checked=true)`."""

    @classmethod
    def of(cls, given: Mapping[str, Any]) -> "Plan":
        """The plan of a table's row or a run's params. An axis that they lack has its default."""
        defaults = {axis.name: axis.default for axis in OPTIONAL_AXES}
        values = {**defaults, **given}
        return cls(*(axis.value(values[axis.name]) for axis in PLAN_AXES))

    def on(self, axis: Axis) -> Any:
        """The plan's value on an axis."""
        return getattr(self, axis.name)

    @property
    def params(self) -> dict[str, str]:
        """The plan as MLflow params."""
        return {axis.name: axis.param(self.on(axis)) for axis in PLAN_AXES}

    @property
    def run_name(self) -> str:
        """The part of a run's name between the domain and the seed. Defaults are left out."""
        chosen = [axis for axis in OPTIONAL_AXES if self.on(axis) != axis.default]
        values = (f"{axis.name}={self.on(axis)}" for axis in (K, M, *chosen))
        return " ".join([self.strategy, *values])

    def label(self, axes: Iterable[Axis]) -> str:
        """The plan in words, on the given axes: usually those that vary among its rivals.

        >>> Plan.of({"strategy": "badge", "k": 50, "m": 5}).label([FINE_TUNING, STRATEGY])
        'badge (head)'
        """
        parts = {axis: axis.label(self.on(axis)) for axis in axes}
        strategy, rest = parts.pop(STRATEGY, ""), ", ".join(filter(None, parts.values()))
        return f"{strategy} ({rest})" if strategy and rest else strategy or rest

    def without(self, axis: Axis) -> tuple[Any, ...]:
        """A key that is equal for plans that differ on this axis alone."""
        return tuple(self.on(other) for other in PLAN_AXES if other is not axis)

    def sort_key(self) -> tuple[Any, ...]:
        """Sorts plans axis by axis, each in its own order."""
        return tuple(axis.sort_key(self.on(axis)) for axis in PLAN_AXES)


PLAN = Plan._fields
"""The columns, and the params, that name a plan."""
PLAN_AXES: tuple[Axis, ...] = tuple(
    hint.__metadata__[0] for hint in get_type_hints(Plan, include_extras=True).values()
)
OPTIONAL_AXES = tuple(axis for axis in PLAN_AXES if axis.default is not None)
"""Those that have a default, and so may be left out of a name or a table."""
AXES = {axis.name: axis for axis in (*PLAN_AXES, SEED, ROLLBACK)}
TRIAL = ("domain", *PLAN, SEED.name)
"""The columns that name a trial."""


def varying_axes(plans: Iterable[Plan]) -> tuple[Axis, ...]:
    """The axes on which these plans differ."""
    distinct = set(plans)
    return tuple(axis for axis in PLAN_AXES if len({plan.on(axis) for plan in distinct}) > 1)


def _typed(*axes: Axis) -> dict[str, type]:
    return {axis.name: axis.kind for axis in axes}


PICKED_COLUMNS = ("picked_non_mention", "picked_pronoun", "picked_singleton", "picked_linked")

# Programs may read a CSV by position, so a new axis or other column goes at the end.
ACTIVE_COLUMNS: dict[str, type] = {
    "domain": str,
    **_typed(STRATEGY, K, M, SEED),
    **dict.fromkeys(("cycle", "spans", "documents_read"), int),
    **dict.fromkeys(("f1", "mention_f1"), float),
    "words_read": int,
    **dict.fromkeys(("muc_f1", "bcubed_f1", "ceafe_f1"), float),
    **dict.fromkeys(("f1_with_singletons", "f1_without_singletons"), float),
    **dict.fromkeys(PICKED_COLUMNS, int),
    "ceiling_f1": float,
    **_typed(MODEL, FINE_TUNING, ANNOTATOR_ERROR),
    "hours": float,
    "corrections": int,
    "sibling": bool,
    SOURCE: str,
    **_typed(ANNOTATOR),
    BASELINES: str,
} | _typed(*PLAN_AXES)
"""A row for each cycle. `sibling` is true where its source was trained on the domain's corpus."""

ONLINE_COLUMNS: dict[str, type] = {
    **dict.fromkeys(("domain", "system"), str),
    **_typed(ROLLBACK, SEED),
    **dict.fromkeys(("train_mask", "inference_mask"), str),
    **dict.fromkeys(("final_f1", "running_f1", "wait_ms"), float),
    **dict.fromkeys(("latency_p50_ms", "latency_p95_ms", "rollback_rate"), float),
    **dict.fromkeys(("architecture", STRATEGY.name, K.name, M.name), str),
    **dict.fromkeys(("source_final_f1", "source_running_f1", "edits"), float),
    **{
        f"edits_{subject}{outcome}": float
        for subject in ("", "mention_", "link_")
        for outcome in ("fixed", "broken", "swapped")
    },
    **dict.fromkeys(("wait_cpu_ms", "latency_p50_cpu_ms", "latency_p95_cpu_ms"), float),
    **dict.fromkeys((MODEL.name, FINE_TUNING.name, ANNOTATOR_ERROR.name, SOURCE), str),
} | dict.fromkeys(PLAN, str)
"""A row for each evaluation. The plan is text here, and empty where no trial made the model."""
