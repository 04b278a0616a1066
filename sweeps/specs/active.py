"""What a spec may say. docs/specs.md describes each key."""

import re
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field

from coref.active.strategies import DEFAULT_STRATEGIES
from coref.settings import PAPER_FINE_TUNING, FineTuning, Mask, Settings, TrainingSettings
from ray_jobs.cluster.resources import Resources
from sweeps.specs.fields import Count, Interval, Keyword, Limit, Seeds, Several, keyword, shorthand


def _printable(name: str) -> str:
    if not name.strip() or re.search(r"[\x00-\x1f\x7f-\x9f]", name):
        raise ValueError(f"{name!r} is blank or holds a control character")
    return name.strip()


def _strategy_name(name: str) -> str:
    return name.strip() if ":" in name else keyword(name)


def _fine_tuning(value: Any) -> Any:
    if isinstance(value, str):
        return PAPER_FINE_TUNING if keyword(value) == "paper" else {"method": keyword(value)}
    return _with_keywords(value)


def _with_keywords(value: Any) -> Any:
    """Every word in the settings of training is a built-in name, at any depth."""
    if isinstance(value, dict):
        return {key: _with_keywords(inner) for key, inner in value.items()}
    return keyword(value) if isinstance(value, str) and value.isalpha() else value


def _training(value: Any) -> Any:
    switch = str(value).lower()
    if switch in ("true", "yes", "on"):
        return {}
    if switch in ("false", "no", "off", "none"):
        return None
    if isinstance(value, str):
        raise ValueError(f"give true, false or training settings, not {value!r}")
    return _with_keywords(value)


Name = Annotated[str, Field(max_length=200), AfterValidator(_printable)]
Strategy = Annotated[str, AfterValidator(_strategy_name)]
Training = Annotated[TrainingSettings | None, BeforeValidator(_training)]


class Domain(Settings):
    """A corpus, and the settings in which it departs from the rest of the spec."""

    corpus: str = Field(min_length=1)
    name: Name | None = None
    singletons: bool | None = None
    pool_words: Limit = None
    pool_documents: Limit = None
    k: Several[Count] = ()
    m: Several[Limit] = ()


class SweepSpec(Resources):
    """What every kind of sweep has."""

    name: Name | None = None
    device: Keyword[Literal["auto", "cpu", "cuda"]] = "auto"
    cpus_per_trial: Count = 1
    actors: Limit = None
    domains: Several[Annotated[Domain, shorthand(lambda corpus: {"corpus": corpus})]] = (
        Domain(corpus="sample-quiz"),
        Domain(corpus="sample-dialogue"),
    )
    seeds: Seeds = (0, 1, 2, 3, 4)
    evaluate_on: Keyword[Literal["test", "dev"]] = "test"
    pool_words: Limit = None
    pool_documents: Limit = None
    evaluation_documents: Limit = None
    share_text: bool = False
    """Lets words of a user's own corpus into MLflow and the logs."""
    timed_documents: Limit = 10
    """Evaluation documents on which latency is measured."""
    timed_prefixes: Limit = 20
    """Steps of `naive-c2f` that are timed for its percentiles."""

    def setting(self, domain: Domain, key: str) -> Any:
        """The domain's own value, or else the spec's."""
        return getattr(domain if key in domain.model_fields_set else self, key)


class ActiveSpec(SweepSpec):
    strategies: Several[Strategy] = DEFAULT_STRATEGIES
    k: Several[Count] = (50,)
    m: Several[Limit] = (5,)
    spans: Count = 300
    model: str = Field("default", min_length=1)
    model_preset: str | None = None
    """Refuse a model that this training preset did not make."""
    document_rule: Keyword[Literal["top-spans", "first-distinct"]] = "top-spans"
    fine_tuning: Annotated[FineTuning, BeforeValidator(_fine_tuning)] = FineTuning()
    annotator_error: float = Field(0.0, ge=0, le=1)
    ceiling: Training = TrainingSettings()
    train_mask: Keyword[Mask | None] = None
    """Left out, the model's own. Another means that the source model is trained again with it."""
    rollback: Several[Interval] = ()
    """Evaluate each trial's final model online, at each of these intervals."""
