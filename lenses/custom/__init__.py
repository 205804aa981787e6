"""The user's own lenses: Python packages with an entry point, and commands in the config."""

from collections.abc import Collection

from fleet.config.settings import Settings
from lenses.custom.command import ProgramLens
from lenses.custom.plugin import installed_lenses
from lenses.interface import Lens


def custom_lenses(settings: Settings, built_in_classes: Collection[str]) -> dict[str, Lens]:
    """Return the user's lenses by class, without loading or running any of their code.

    A command in the config wins over a package of the same name.
    """
    lenses: dict[str, Lens] = {**installed_lenses(built_in_classes)}
    for cls, config in settings.lenses.items():
        lenses[cls] = ProgramLens(cls, config)
    return lenses
