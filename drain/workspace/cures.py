"""What the owner can do about a project or a worker that cannot be used. `doctor`, the note and the report say it."""

import re
import shlex
from pathlib import Path

from fleet.config.settings import Project, Worker
from fleet.errors import DeskError
from fleet.git.command import GitError

FOR_FORGE = "Check the project's `remote`, and its host's token under `forges`. The token must be able to write."
FOR_VARIABLE = "Set it in the home's secrets.env, or take it out of `env`."

_REFUSED_LOGIN = re.compile(r"\blog(ged)? ?in\b|authenticat|unauthori[sz]ed|api[ _-]?key|\b401\b", re.IGNORECASE)


def for_repository(project: Project, error: DeskError) -> str:
    if isinstance(error, GitError) and error.verb == "ls-remote":
        return "Check that its remote is up, and that git can log in there without a prompt."
    place_key = "path" if project.path else "url"
    return f"Mend the repository, or correct its `{place_key}` or `base` in the config."


def for_login(program: str) -> str:
    return f"Run `{program}` once and log in, or name a valid API key's variable under `env`."


def for_outage(worker: Worker | None, reason: str) -> str:
    """Return the cure for an agent that could not work, if its reason is its login or its key."""
    if not (worker and worker.agent and _REFUSED_LOGIN.search(reason)):
        return ""
    return for_login(worker.agent)


def for_program(program: str) -> str:
    """Return the cure for a worker's program that cannot start."""
    if program.startswith("/") and Path(program).is_file():
        return f"Run `chmod +x {shlex.quote(program)}`."
    return "Install it, or give its full path as `command`."
