"""Which formatters a project has adopted, and how it runs them."""

import re
from collections.abc import Iterator

from drain.chores.recipes.formatters.commands import uses_in_commands
from drain.chores.recipes.formatters.hooks import uses_in_hooks
from fleet.ecosystems.formatters import BIOME, BLACK, GOFMT, GOFUMPT, PRETTIER, RUFF, RUSTFMT, Use
from lenses.commands.project_files import ProjectFiles
from lenses.view import CommitView

BY_SETTINGS = "its settings"
_PRETTIER_CONFIG = re.compile(r"\.prettierrc(\.\w+)?|prettier\.config\.\w+")


def adopted(view: CommitView) -> list[Use]:
    """Return the uses to follow. An enforced use outranks other commands, and any command outranks a mere config."""
    files = ProjectFiles(view)
    stated = [*uses_in_hooks(files), *uses_in_commands(files)]
    enforced = {use.formatter for use in stated if use.is_enforced}
    uses = [use for use in stated if use.is_enforced or use.formatter not in enforced]
    # A config that is left over from a former formatter must not undo the present one's work.
    taken = {use.formatter.suffixes for use in uses if use.formatter is not GOFUMPT}
    uses += [use for use in _uses_by_config(view) if use.formatter.suffixes not in taken]
    distinct = {(use.formatter, tuple(use.arguments), use.folder, use.files is None): use for use in reversed(uses)}
    return list(reversed(distinct.values()))


def _uses_by_config(view: CommitView) -> Iterator[Use]:
    """Yield the formatters that are set up but run by no command. ruff's lint settings alone adopt nothing."""
    pyproject = view.text("pyproject.toml")
    package = view.text("package.json")
    ruff_config = view.text("ruff.toml") + view.text(".ruff.toml")
    if re.search(r"^\[tool\.ruff\.format\]", pyproject, re.MULTILINE) or "[format]" in ruff_config:
        yield Use(RUFF, BY_SETTINGS, ["."])
    elif re.search(r"^\[tool\.black\]", pyproject, re.MULTILINE):
        yield Use(BLACK, BY_SETTINGS, ["."])
    scripts = [path for path, file in view.files.items() if file.regular and path.endswith(PRETTIER.suffixes)]
    if (view.has("biome.json") or view.has("biome.jsonc")) and '"@biomejs/biome"' in package:
        if '"prettier"' not in package:
            yield Use(BIOME, BY_SETTINGS, ["--no-errors-on-unmatched"], scripts)
    elif '"prettier"' in package and any(map(_PRETTIER_CONFIG.fullmatch, view.files)):
        yield Use(PRETTIER, BY_SETTINGS, [], scripts)
    if view.has("Cargo.toml") and (view.has("rustfmt.toml") or view.has(".rustfmt.toml")):
        yield Use(RUSTFMT, BY_SETTINGS, ["--all"])
    if view.has("go.mod"):
        yield Use(GOFMT, "Go's own convention")


def formatter_packages(view: CommitView) -> set[str]:
    """Return the packages of the adopted formatters that take their version from the project's lock."""
    return {use.formatter.package for use in adopted(view) if not use.packages}
