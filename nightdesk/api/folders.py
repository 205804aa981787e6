"""Whether a project's folder still holds its repository, for the screens that must say so at once."""

from pathlib import Path

from fleet.config.settings import Settings
from fleet.errors import DeskError
from fleet.git.clone import Clone

CURE = "Put it back, or correct its path in the config."


def describe_fault(path: str) -> str | None:
    """Return what is wrong with a folder, as the rest of a sentence about it. A sound clone costs no git process."""
    folder = Path(path)
    try:
        if not folder.is_dir():
            return f"is missing: {path}"
        if not (folder / ".git" / "HEAD").is_file():
            Clone(folder)
    except (DeskError, OSError) as error:
        return f"cannot be read: {error}"
    return None


def faults_by_project(settings: Settings) -> dict[str, str]:
    faults = {project.name: describe_fault(project.path) for project in settings.projects if project.path}
    return {name: fault for name, fault in faults.items() if fault}
