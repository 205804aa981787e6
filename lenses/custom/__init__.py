"""The user's own lenses: Python packages with an entry point, and commands in the config."""

from typing import TYPE_CHECKING

from fleet.config.settings import Settings

if TYPE_CHECKING:
    from lenses.registry import Lens


def users_lenses(settings: Settings) -> dict[str, "Lens"]:
    """Nothing of theirs is loaded or run yet. A command in the config outranks a package of the same name."""
    from lenses.custom.command import Command
    from lenses.custom.plugin import installed

    return {**installed(), **{cls: Command(cls, config) for cls, config in settings.lenses.items()}}
