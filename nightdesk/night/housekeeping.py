"""What a night does in the home itself: clearing old logs and what a killed git left, and committing the queue."""

import os
import time
from contextlib import suppress
from datetime import date, timedelta

from drain.workspace.base import sync_lock
from drain.workspace.context import RunContext
from fleet import clock
from fleet.disk import remove_tree
from fleet.errors import DeskError
from fleet.files import printable
from fleet.git.command import Git
from fleet.git.mirror import IDENTITY
from gate.model.events import Outage, Recovered

_RECORDED = ("queue", "traces", "rules", ":!queue/.stage")
_MOST_CHARACTERS = 400
_DEBRIS = ("*/*.lock", "*/refs/**/*.lock", "*/tmp*", "*/objects/pack/tmp_*")
_LOCKS_LAST_S = 1


def clear_mirrors(context: RunContext) -> None:
    """A git that was killed leaves its locks, and each would fail every later fetch or pin.

    They may be a living git's while any try runs, so then they wait for another night. Outside tries and syncs, a lock
    is held for a moment only.
    """
    work = context.home.work
    with sync_lock(context.home):
        debris = [path for pattern in _DEBRIS for path in (work / "mirrors").glob(pattern)]
        if not debris:
            return
        time.sleep(_LOCKS_LAST_S)
        if any(work.glob("tries/*")):
            return
        if any(path.suffix == ".lock" and path.exists() for path in debris):
            context.gate.tell(Recovered(what="removed a lock that a killed git had left behind"))
        for path in debris:
            remove_tree(path)


def clear_old_logs(context: RunContext) -> None:
    oldest = date.fromisoformat(context.night) - timedelta(seconds=clock.seconds(context.settings.night.keep_logs))
    for folder in context.home.logs.glob("[0-9][0-9][0-9][0-9]-[0-9][0-9]-[0-9][0-9]"):
        if folder.name < oldest.isoformat():
            with suppress(OSError):
                remove_tree(folder)


def commit_home(context: RunContext) -> None:
    """Where the home is a git repository. The owner's hooks run, and whatever else they have staged stays staged."""
    if not (context.home.root / ".git").exists():
        return
    git = Git(context.home.root, hooks=True)
    try:
        _commit(git, context.night)
        if context.settings.push_home:
            _run(git, "the push of the home failed", "push", "--quiet")
    except DeskError as error:
        context.gate.tell(Outage(reason=printable(str(error))))


def _commit(git: Git, night: str) -> None:
    changed = git.names("status", "--porcelain", "-z", "--no-renames", "--untracked-files=all", "--", *_RECORDED)
    if not changed:
        return
    env = {"GIT_LITERAL_PATHSPECS": "1"}
    if not git.setting("user.email"):
        env |= {f"GIT_{who}_{key.upper()}": value for who in ("AUTHOR", "COMMITTER") for key, value in IDENTITY.items()}
    git.run("update-index", "--add", "--remove", "-z", "--stdin", stdin=_listed(changed))
    staged = git.run("diff", "--cached", "--name-only", "--no-renames", "-z", "--", *_RECORDED).stdout
    if staged:
        options = ("--quiet", "--no-gpg-sign", "--pathspec-from-file=-", "--pathspec-file-nul")
        _run(
            git, "the queue's commit was rejected", "commit", *options, "-m", f"Night of {night}", stdin=staged, env=env
        )


def _listed(status_rows: list[str]) -> bytes:
    return b"".join(os.fsencode(row[3:]) + b"\0" for row in status_rows)


def _run(git: Git, failure: str, *args: str, stdin: bytes = b"", env: dict[str, str] | None = None) -> None:
    """A failure carries all that git and its hooks said, not just the last line."""
    ran = git.run(*args, stdin=stdin, env=env, ok=range(256))
    if ran.returncode:
        words = " ".join((ran.stderr + ran.stdout).decode(errors="replace").split())
        raise DeskError(f"{failure}: {words[:_MOST_CHARACTERS] or 'no reason was given'}")
