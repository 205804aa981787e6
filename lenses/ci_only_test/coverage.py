"""Whether the tests that some commands run include all the tests of another."""

from collections.abc import Iterable
from typing import Literal

from lenses.commands.suites import Suite


def coverage(wanted: Suite, suites: Iterable[Suite]) -> Literal["yes", "perhaps", "no"]:
    """Return whether `suites` together run all of `wanted`."""
    same_family = [suite for suite in suites if suite.family == wanted.family]
    no_narrower = [suite for suite in same_family if suite.narrowing <= wanted.narrowing and _is_as_wide(suite, wanted)]
    if not _parts_left_out(wanted, no_narrower):
        return "yes"
    # `-m "not slow"` surely leaves out what `-m slow` runs.
    opposite_flags = {(flag, f"not {value}") for flag, value in wanted.narrowing}
    candidates = [suite for suite in same_family if not suite.narrowing & opposite_flags]
    if not candidates:
        return "no"
    if wanted.vague or any(suite.vague for suite in candidates):
        return "perhaps"
    if wanted.configured and any(suite.parts & wanted.parts for suite in candidates):
        return "perhaps"
    if wanted.family == "cargo" or not _parts_left_out(wanted, candidates):
        return "perhaps"
    # A runner that is given a folder may run what lies below it.
    folders = tuple(f"{part}/" if part else "" for suite in candidates for part in suite.parts)
    return "perhaps" if all(part.startswith(folders) for part in _parts_left_out(wanted, candidates)) else "no"


def _parts_left_out(wanted: Suite, suites: list[Suite]) -> set[str]:
    parts = {part for suite in suites for part in suite.parts}
    whole_workspaces = tuple(part.removesuffix("*") for part in parts if part.endswith(":*"))
    return {part for part in wanted.parts - parts if not part.startswith(whole_workspaces)}


def _is_as_wide(suite: Suite, wanted: Suite) -> bool:
    """Whether `suite` has each widening flag of `wanted`. Cargo's `--all-features` stands for any features."""
    missing = {flag for flag, _ in wanted.widening - suite.widening}
    if ("--all-features", "") in suite.widening:
        missing -= {"--features", "-F"}
    return not missing
