"""The table of recipes: ways to turn a source model and labels into a model. Imports no torch.

A recipe is a function of `(source, annotations, context)`, and then of its own parameters. It
returns a new model, and leaves the source as it was.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pkgutil import resolve_name
from typing import TYPE_CHECKING

from coref.document import Text
from coref.errors import SettingsError
from coref.parameters import checked_parameters, import_function, unknown
from coref.settings import FineTuning
from coref.training.partial_annotation import PartialAnnotation

if TYPE_CHECKING:
    from coref.models.model import Model
    from coref.models.shortlists import ShortlistCache

RECIPES = {
    name: f"coref.training.built_in:{name}"
    for name in ("head", "encoder", "adapt", "threshold", "gradient")
}


@dataclass(frozen=True)
class Context:
    """What a recipe may use besides the labels."""

    settings: FineTuning
    seed: int
    texts: Sequence[Text]
    """The whole pool, labelled or not."""
    shortlists: ShortlistCache
    """The source model's cached shortlists, for any text."""
    singletons: bool = True
    """Whether an entity that is mentioned only once is labelled and scored."""
    dev_score: Callable[[Model], float] | None = None
    """F1 on a fully labelled dev set. Those labels are not counted in the budget."""


Recipe = Callable[["Model", Sequence[PartialAnnotation], Context], "Model"]


def run_recipe(
    name: str, source: Model, annotations: Sequence[PartialAnnotation], context: Context
) -> Model:
    """Run the named recipe with its default parameters, as a recipe that builds on it would."""
    return load_recipe(FineTuning(method=name))(source, annotations, context)


def load_recipe(settings: FineTuning) -> Recipe:
    """A built-in recipe by name, or the user's as `module:name`, with its parameters checked."""
    name, parameters = settings.method, settings.parameters
    if name in RECIPES and not parameters:
        return lambda *given: resolve_name(RECIPES[name])(*given)
    if name not in RECIPES and not all(name.partition(":")):
        raise SettingsError(unknown("recipe", name, RECIPES))
    function = import_function("recipe", RECIPES.get(name, name), SettingsError)
    checked = checked_parameters(f"the recipe {name}", function, 3, parameters)
    return lambda *given: function(*given, **checked)
