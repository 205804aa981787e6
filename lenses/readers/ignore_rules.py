"""What the config's `ignore` rules cover."""

from collections.abc import Callable

from fleet.config.settings import Ignore, Project, Settings


def is_ignored(cls: str, file: str, settings: Settings, project: Project) -> bool:
    return any(matcher_for(rule)(cls, file) for rule in (*project.ignore, *settings.ignore))


def matcher_for(rule: Ignore) -> Callable[[str, str], bool]:
    """Return a function that says whether the ignore rule covers a class in a file."""
    if not rule.path:
        return lambda cls, _: cls == rule.cls
    from pathspec import GitIgnoreSpec  # Slow to import, and most configs ignore no path.

    spec = GitIgnoreSpec.from_lines([rule.path])
    return lambda cls, file: rule.cls in (None, cls) and spec.match_file(file)
