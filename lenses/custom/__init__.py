"""The user's own lenses."""

from typing import TYPE_CHECKING

from fleet.settings import Settings

if TYPE_CHECKING:
    from lenses.registry import Lens


def users_lenses(settings: Settings) -> dict[str, "Lens"]:
    return {}
