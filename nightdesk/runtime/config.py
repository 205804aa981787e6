"""Loading config.yaml, with its names checked against the registries of lenses, agents and forges."""

from collections.abc import Sequence

from fleet.config import reader
from fleet.config.settings import Settings
from fleet.home import Home
from gate.model.entry import TASK


def load(home: Home) -> Settings:
    """Read the home's config, and put its secrets in the environment."""
    return reader.load(home, Registries())


def read(home: Home) -> str:
    """Return the text of the home's config."""
    return reader.read(home)


def parse(text: str, home: Home) -> Settings:
    """Return the settings that `text` would give as the home's config."""
    return reader.parse(text, home, Registries())


class Registries:
    """The plugins' names. A registry is imported only when a config names its plugins, since every verb loads one."""

    def classes(self) -> Sequence[str]:
        return [*self.found_classes(), TASK]

    def found_classes(self) -> Sequence[str]:
        from lenses.registry import CLASSES

        return CLASSES

    def filed_classes(self) -> Sequence[str]:
        from lenses.registry import FILED

        return FILED

    def installed_classes(self) -> Sequence[str]:
        from lenses.registry import installed_classes

        return installed_classes()

    def agents(self) -> Sequence[str]:
        from drain.child.agents import AGENTS

        return list(AGENTS)

    def forge_kinds(self) -> Sequence[str]:
        from fleet.forges.registry import KINDS

        return list(KINDS)
