"""Checks that each project that pushes can push, and can reach its forge. Nothing is changed there."""

from collections.abc import Iterator

from drain.workspace import cures
from drain.workspace.base import Base
from fleet.config.settings import Settings
from fleet.errors import DeskError
from fleet.git.clone import BRANCH_PREFIX
from fleet.git.command import Git
from fleet.home import Home
from nightdesk.doctor.result import CheckResult


def check(home: Home, settings: Settings) -> Iterator[CheckResult]:
    for project in filter(settings.pushes, settings.projects):
        try:
            base = Base.sync(home, settings, project)
            yield CheckResult("ok", f"{project.name}: {_try_forge_and_push(base)}.")
            yield from _check_scopes(base)
        except DeskError as error:
            yield CheckResult("fail", f"{project.name}: {str(error).rstrip('.')}.", cures.FOR_FORGE)


def _check_scopes(base: Base) -> Iterator[CheckResult]:
    forge = base.remote.forge() if base.remote else None
    is_pushed_with_token = base.remote is not None and base.remote.push_url.startswith("http")
    scope = forge.missing_scope() if forge and is_pushed_with_token else None
    if scope:
        message = f"{base.project.name}: its token lacks the `{scope}` scope, so no change to CI can be pushed."
        yield CheckResult("warn", message, f"Add that scope. For gh's token, run `gh auth refresh --scopes {scope}`.")


def _try_forge_and_push(base: Base) -> str:
    """Ask the forge for the base's checks, and push with --dry-run. Return what worked, or raise DeskError."""
    assert base.remote, "a project that pushes has a remote"
    forge = base.remote.forge()
    if forge:
        forge.checks(base.commit)
    env = {**base.remote.environment, "GIT_DIR": str(base.mirror.path)}
    refspec = f"{base.commit}:refs/heads/{BRANCH_PREFIX}doctor"
    Git(base.mirror.path).run("push", "--dry-run", "--end-of-options", base.remote.push_url, refspec, env=env)
    return "it can push, and its forge answers" if forge else "it can push; its remote is no forge"
