"""The built-in recipes. Each is a module that meets `Recipe`, and a line in `RECIPES`."""

from drain.chores.recipes import format_code, lock_sync, relock
from drain.chores.recipes.interface import Recipe

RECIPES: dict[str, Recipe] = {"relock": relock, "lock-sync": lock_sync, "format": format_code}
