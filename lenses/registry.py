"""The list of built-in lenses, and looking up the lens for a class of finding.

A new lens is a folder in `lenses/` and a line in `LENSES`. Loading the config imports this module, so keep it cheap.
"""

from collections.abc import Collection
from functools import cache

from fleet.config.settings import Settings
from lenses import (
    advisory,
    ci_only_test,
    dead_anchor,
    dead_path,
    missing_contract,
    over_budget,
    pack_drift,
    risk,
    stale_gate,
)
from lenses.interface import ENTRY_POINT_GROUP, Lens

LENSES: dict[str, Lens] = {
    "dead-path": dead_path,
    "dead-anchor": dead_anchor,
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

DEAD_PATH = dead_path.classes.DEAD
DEAD_ANCHOR = dead_anchor.classes.DEAD_ANCHOR

# The watch of the base files these. It is no lens, but `allow` governs it as well.
RED_BASE = "red-base"
FLAKY_TEST = "flaky-test"
WATCH_CLASSES = [RED_BASE, FLAKY_TEST]
ALLOWED_BY_DEFAULT = [*FILED, *WATCH_CLASSES]


@cache
def installed_classes() -> list[str]:
    """Return the classes of the lenses that other packages have installed."""
    from importlib.metadata import entry_points  # Slow to import.

    return sorted(entry_points(group=ENTRY_POINT_GROUP).names)


def lenses_for(settings: Settings, classes: Collection[str] | None = None) -> dict[str, Lens]:
    """Return the lenses that find any of `classes`, by name. With no `classes`, return every lens."""
    available = LENSES
    if classes is None or not set(CLASSES).issuperset(classes):
        # Searching the installed packages is slow, so it is done only when the user's own lenses may be wanted.
        from lenses.custom import custom_lenses

        available = custom_lenses(settings, built_in_classes=CLASSES) | LENSES
    if classes is None:
        return available
    return {name: lens for name, lens in available.items() if not lens.CLASSES.keys().isdisjoint(classes)}


def lens_of(cls: str, settings: Settings) -> Lens | None:
    """Return the lens that finds this class, or None if there is none."""
    matching = lenses_for(settings, [cls])
    return next(iter(matching.values()), None)
