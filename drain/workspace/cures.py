"""What the owner can do about a project or a worker that cannot be used. `doctor`, the note and the report say it."""

import shlex
from pathlib import Path

from fleet.config.settings import Project

FOR_FORGE = "Check the project's `remote`, and its host's token under `forges`. The token must be able to write."
FOR_VARIABLE = "Set it in the home's secrets.env, or take it out of `env`."


def for_repository(project: Project) -> str:
    place_key = "path" if project.path else "url"
    return f"Mend the repository, or correct its `{place_key}` or `base` in the config."


def for_program(program: str) -> str:
    """Return the cure for a worker's program that cannot start."""
    if program.startswith("/") and Path(program).is_file():
        return f"Run `chmod +x {shlex.quote(program)}`."
    return "Install it, or give its full path as `command`."
