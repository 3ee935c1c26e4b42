"""One module for each recipe, whose `RECIPE` the harness runs."""

from pkgutil import resolve_name

from retinatriage.training.workshop.harness import Recipe


def recipe_named(name: str) -> Recipe:
    recipe: Recipe = resolve_name(f"{__name__}.{name}:RECIPE")
    return recipe
