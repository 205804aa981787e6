"""The folders that macOS keeps from a timer's job, though a terminal may read them."""

import platform
import sys
from pathlib import Path

from fleet.config.settings import Settings

_GUARDED = ("Documents", "Desktop", "Downloads", "Library/Mobile Documents", "Library/CloudStorage")


def warnings(settings: Settings) -> list[str]:
    """Return a line that names the projects in such folders, if there are any."""
    if platform.system() != "Darwin":
        return []
    guarded = [Path.home().resolve() / name for name in _GUARDED]
    clones = {project.name: Path(project.path).resolve() for project in settings.projects if project.path}
    names = [name for name, clone in clones.items() if any(map(clone.is_relative_to, guarded))]
    if not names:
        return []
    python = Path(sys.executable).resolve()
    cure = f"move them to a folder such as ~/code, or give {python} Full Disk Access in System Settings"
    return [f"macOS may keep the timer from reading these projects: {', '.join(names)}. To prevent that, {cure}."]
