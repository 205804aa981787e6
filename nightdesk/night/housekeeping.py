"""What a night does in the home itself: clearing old logs and what a killed git left, and committing the queue."""

import os
import time
from contextlib import suppress
from datetime import date, timedelta

from drain.workspace.base import sync_lock
from drain.workspace.context import RunContext
from fleet import clock
from fleet.bugs import explain
from fleet.disk import remove_tree
from fleet.errors import DeskError
from fleet.git.command import Git, decode_output
from fleet.git.mirror import IDENTITY
from fleet.home import Home
from gate.model.events import Outage, Recovered
from gate.storage.night_ages import NightAges
from nightdesk.night import home_guard

_COMMITTED_PATHS = ("queue", "traces", "rules", ":!queue/.stage")
_MAX_ERROR_CHARACTERS = 400
# The lock files and temporary files that a killed git leaves in a mirror.
_LEFTOVER_PATTERNS = ("*/*.lock", "*/refs/**/*.lock", "*/tmp*", "*/objects/pack/tmp_*")
_LOCKS_LAST_S = 1


def clear_mirrors(context: RunContext) -> None:
    """Remove the locks and temporary files that a killed git left in the mirrors. A lock would fail every later fetch.

    While any try runs they may be a living git's, so they are then left for another night. Outside tries and syncs,
    git holds a lock for a moment only, so a short wait is enough.
    """
    work = context.home.work
    with sync_lock(context.home):
        leftovers = [path for pattern in _LEFTOVER_PATTERNS for path in (work / "mirrors").glob(pattern)]
        if not leftovers:
            return
        time.sleep(_LOCKS_LAST_S)
        if any(context.home.tries.glob("*")):
            return
        if any(path.suffix == ".lock" and path.exists() for path in leftovers):
            context.gate.record_events(Recovered(what="removed a lock that a killed git had left behind"))
        for path in leftovers:
            remove_tree(path)


def clear_old_logs(context: RunContext) -> None:
    """Remove the log folders of the nights that are older than the config's `night.keep_logs`."""
    keep_for = timedelta(seconds=clock.seconds(context.settings.night.keep_logs))
    ages = NightAges(context.home, context.night, keep_for)
    for folder in context.home.logs.glob("[0-9][0-9][0-9][0-9]-[0-9][0-9]-[0-9][0-9]"):
        with suppress(OSError, ValueError):
            if ages.is_too_old(date.fromisoformat(folder.name)):
                remove_tree(folder)


def commit_home(context: RunContext) -> None:
    """Commit the queue, the traces and the rules if the home is a git repository, and push if the config says so.

    The owner's hooks run, and whatever else they have staged stays staged. A failure is recorded as an outage.
    """
    if not (context.home.root / ".git").exists():
        return
    git = Git(context.home.root, hooks=True)
    try:
        home_guard.ignore_private_paths(context.home, git)
        before = git.commit("HEAD")
        _commit(git, context.night)
        _take_back_if_private(context.home, git, before)
        if context.orders.pushes_home():
            _push(context.home, git)
    except (DeskError, OSError) as error:
        context.gate.record_events(Outage(reason=explain(error, context.home)))


def _take_back_if_private(home: Home, git: Git, before: str | None) -> None:
    """Undo the commit after `before` if it holds a secret. Only the commit itself shows what a hook has added."""
    made = git.commit("HEAD")
    if not made or made == before:
        return
    why = home_guard.why_private(home, git, made, [before] if before else [])
    if why:
        git.run("update-ref", *(("HEAD", before) if before else ("-d", "HEAD")), made)
        raise DeskError(f"the queue's commit was taken back, because {why}")


def _push(home: Home, git: Git) -> None:
    """Push the home, unless a commit that would be sent holds a secret. The owner's own go along, so they count.

    git gets the desk's secrets, which its login may need, only where no pre-push hook would too.
    """
    failure = "the push of the home failed"
    without_hooks = Git(git.path)
    login = without_hooks.login(None)
    dry_run = _run_git(without_hooks, "push", "--dry-run", "--porcelain", failure=failure, env=login)
    why = home_guard.why_not_to_push(home, without_hooks, dry_run)
    if why:
        raise DeskError(f"the home was not pushed, because {why}. Take that out of its history")
    hook = git.text("rev-parse", "--path-format=absolute", "--git-path", "hooks/pre-push")
    if os.access(hook, os.X_OK):
        _run_git(git, "push", "--quiet", failure=failure)
    else:
        _run_git(without_hooks, "push", "--quiet", failure=failure, env=login)


def _commit(git: Git, night: str) -> None:
    status = ("status", "--porcelain", "-z", "--no-renames", "--untracked-files=all")
    changed = git.names(*status, "--", *_COMMITTED_PATHS)
    if not changed:
        return
    env = {"GIT_LITERAL_PATHSPECS": "1"}
    if not git.setting("user.email"):
        for key, value in IDENTITY.items():
            env[f"GIT_AUTHOR_{key.upper()}"] = value
            env[f"GIT_COMMITTER_{key.upper()}"] = value
    git.run("update-index", "--add", "--remove", "-z", "--stdin", stdin=_paths_for_stdin(changed))
    staged = git.run("diff", "--cached", "--name-only", "--no-renames", "-z", "--", *_COMMITTED_PATHS).stdout
    if staged:
        options = ("--quiet", "--no-gpg-sign", "--pathspec-from-file=-", "--pathspec-file-nul")
        commit = ("commit", *options, "-m", f"Night of {night}")
        _run_git(git, *commit, failure="the queue's commit was rejected", stdin=staged, env=env)


def _paths_for_stdin(status_rows: list[str]) -> bytes:
    """Return the paths in rows of `git status --porcelain`, each ended by a NUL. A path follows "XY " in its row."""
    return b"".join(os.fsencode(row[3:]) + b"\0" for row in status_rows)


def _run_git(git: Git, *args: str, failure: str, stdin: bytes = b"", env: dict[str, str] | None = None) -> str:
    """Return git's output. If it fails, raise `failure` with all that git and its hooks said."""
    result = git.run(*args, stdin=stdin, env=env, ok=range(256))
    if result.returncode:
        output = " ".join((result.stderr + result.stdout).decode(errors="replace").split())
        raise DeskError(f"{failure}: {output[:_MAX_ERROR_CHARACTERS] or 'no reason was given'}")
    return decode_output(result.stdout)
