"""The built-in recipes. Each is a module that meets `Recipe`, and a line in `RECIPES`."""

from drain.chores.recipes.interface import Recipe

RECIPES: dict[str, Recipe] = {}
