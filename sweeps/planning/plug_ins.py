"""Checks strategies and recipes, and finds the source of those that are the user's own."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from coref.active.strategies import load_strategy
from coref.parameters import split_call
from coref.settings import FineTuning
from coref.training.recipes import load_recipe
from ray_jobs.cells.user_code import UserCode, find_code


def find_plug_ins(
    strategies: Iterable[str], recipes: Iterable[FineTuning], folders: Sequence[Path]
) -> dict[str, UserCode]:
    """Check each strategy and recipe, and return the user's own code by `module:name`.

    That code is looked for in `folders` first, and is left importable.
    """
    found: dict[str, UserCode] = {}

    def install(name: str) -> None:
        module, is_users, _ = name.partition(":")
        if is_users and (code := find_code(module, folders)):
            code.install()
            found[name] = code

    for strategy in strategies:
        install(split_call(strategy)[0])
        load_strategy(strategy)
    for recipe in recipes:
        install(recipe.method)
        load_recipe(recipe)
    return found
