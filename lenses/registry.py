"""Every lens, by name."""

from collections.abc import Collection, Iterable, Sequence
from functools import cache
from typing import TYPE_CHECKING, Protocol, runtime_checkable

from fleet.config.settings import Settings
from lenses import advisory, ci_only_test, dead_path, missing_contract, over_budget, pack_drift, risk, stale_gate
from lenses.model import Finding, Skip

if TYPE_CHECKING:
    from lenses.view import CommitView


class Lens(Protocol):
    """A module whose docstring is its user text. It imports its workings only once it is called."""

    CLASSES: dict[str, str]
    """Each class that it finds, with what a title calls one such finding."""

    FILED: frozenset[str]
    """The classes that are sure enough to become work."""

    CACHED: bool
    """Whether its answer depends only on the commit and the config, and so can be kept."""

    def find(self, view: "CommitView") -> Iterable[Finding | Skip]: ...


@runtime_checkable
class CheatGuard(Protocol):
    """What a lens adds if its findings can become work."""

    def cheat(self, before: "CommitView", after: "CommitView", gone: Sequence[Finding]) -> str | None:
        """How these findings of one file were made to vanish without being fixed, as a sentence; else None."""


LENSES: dict[str, Lens] = {
    "dead-path": dead_path,
    "stale-gate": stale_gate,
    "ci-only-test": ci_only_test,
    "pack-drift": pack_drift,
    "advisory": advisory,
    "over-budget": over_budget,
    "missing-contract": missing_contract,
    "risk": risk,
}

CLASSES = [cls for lens in LENSES.values() for cls in lens.CLASSES]
FILED = [cls for lens in LENSES.values() for cls in sorted(lens.FILED)]
LENS_GROUP = "nightdesk.lenses"


@cache
def installed_classes() -> list[str]:
    """Return the classes of the lenses that other packages have installed."""
    from importlib.metadata import entry_points

    return sorted(entry_points(group=LENS_GROUP).names)


def lenses_for(settings: Settings, classes: Collection[str] | None = None) -> dict[str, Lens]:
    """The lenses that find any of `classes`. The user's own are looked for only when they could be among them."""
    found = LENSES
    if classes is None or not set(CLASSES).issuperset(classes):
        from lenses.custom import users_lenses

        found = users_lenses(settings) | LENSES
    return {name: lens for name, lens in found.items() if classes is None or set(classes) & lens.CLASSES.keys()}


def lens_of(cls: str, settings: Settings) -> Lens | None:
    return next(iter(lenses_for(settings, [cls]).values()), None)
