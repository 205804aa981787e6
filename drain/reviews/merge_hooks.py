"""Fast-forwarding the owner's checkout without running the work's code by way of a hook or a filter."""

from drain.reviews import automation
from drain.reviews.automation import calls, hooks
from drain.reviews.automation.live_hooks import LiveHooks
from drain.workspace.base import Base
from drain.workspace.context import RunContext
from fleet.files import printable
from lenses.view import CommitView


def why_unsafe(base: Base, merged: str) -> str | None:
    """Return why checking `merged` out could run the work's code with the hooks off. Else None."""
    assert base.clone
    reach = hooks.find_reach_of_config(CommitView(base.target()), LiveHooks(base.clone))
    for path in base.mirror.changes(base.commit, merged):
        if reach.covers(path):
            return f"it changes {printable(path)}, which a command in your git config would run during the merge"
    return None


def fast_forward(context: RunContext, base: Base, merged: str) -> None:
    """Move the checkout to `merged`. Hooks run only if the work changes none, and none could start its code."""
    assert base.clone
    scripts = LiveHooks(base.clone).scripts_at_merge()
    are_inert = all(calls.is_inert(script) for script in scripts.values())
    may_run = bool(scripts) and are_inert and not automation.find_changes(base, base.commit, merged).hooks
    base.clone.fast_forward(merged, hooks=may_run)
    if "post-merge" in scripts and not may_run:
        command = base.clone.shell_command("hook", "run", "post-merge", "--", "0")
        context.say(f"Your post-merge hook was not run, since it could start the merged code. To run it:\n  {command}")
