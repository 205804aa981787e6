"""Loading config.yaml, with its names checked against the registries of lenses, agents and forges."""

from collections.abc import Sequence
from contextlib import suppress
from functools import partial

from fleet.config import reader
from fleet.config.settings import Settings
from fleet.errors import BadInput
from fleet.home import Home
from fleet.secrets.mask import Mask, mask_of
from fleet.secrets.values import Secret
from gate.model.entry import TASK


def load(home: Home) -> Settings:
    """Read the home's config, put its secrets in the environment, and tell the desk's mask of them."""
    settings = None
    try:
        settings = reader.load(home, Registries())
        return settings
    finally:
        mask_of(home).learn_from(partial(_find_secrets, home, settings))


def mask(home: Home) -> Mask:
    """Return the desk's mask, for a verb that takes or shows text and needs no config. A broken one stops nothing."""
    with suppress(BadInput):
        load(home)
    return mask_of(home)


def _find_secrets(home: Home, settings: Settings | None) -> list[Secret]:
    from nightdesk.runtime import desk_secrets  # A verb that writes nothing never needs it.

    return desk_secrets.find_all(home, settings)


def read(home: Home) -> str:
    """Return the text of the home's config."""
    return reader.read(home)


def parse(text: str, home: Home) -> Settings:
    """Return the settings that `text` would give as the home's config."""
    return reader.parse(text, home, Registries())


class Registries:
    """The plugins' names. A registry is imported only when a config names its plugins, since every verb loads one."""

    def classes(self) -> Sequence[str]:
        from lenses.registry import WATCH_CLASSES

        return [*self.found_classes(), *WATCH_CLASSES, TASK]

    def found_classes(self) -> Sequence[str]:
        from lenses.registry import CLASSES

        return CLASSES

    def filed_classes(self) -> Sequence[str]:
        from lenses.registry import ALLOWED_BY_DEFAULT

        return ALLOWED_BY_DEFAULT

    def installed_classes(self) -> Sequence[str]:
        from lenses.registry import installed_classes

        return installed_classes()

    def recipes(self) -> Sequence[str]:
        from drain.chores.recipes import RECIPES

        return list(RECIPES)

    def agents(self) -> Sequence[str]:
        from drain.child.agents import AGENTS

        return list(AGENTS)

    def forge_kinds(self) -> Sequence[str]:
        from fleet.forges.registry import KINDS

        return list(KINDS)
