"""Commits in the owner's name, with their signature and sign-off."""

import re
from collections.abc import Mapping
from functools import cached_property
from typing import NamedTuple

from drain.contract.model import WorkFails
from drain.reviews.commits import content, messages
from drain.reviews.commits.style import convention_of
from drain.workspace.base import Base
from drain.workspace.context import RunContext
from drain.workspace.errors import Unavailable
from fleet import clock
from fleet.files import printable
from fleet.git import signing
from fleet.git.as_owner import OwnersGit, with_settings
from fleet.git.command import decode_output
from fleet.git.mirror import IDENTITY, Blob
from fleet.secrets.mask import mask_of

_PERSON = re.compile(r"(.*?) *<(.*)>")


class Person(NamedTuple):
    name: str
    email: str


class Author:
    """Makes one project's commits in its mirror, on no branch."""

    def __init__(self, context: RunContext, base: Base) -> None:
        self._context = context
        self._base = base
        self._settings = base.settings.commits(base.project)
        self._owner = OwnersGit(base.mirror.path, base.clone)
        self._has_key_failed = False  # One that waits for a touch would hold up each commit of a branch.

    def commit_changes(self, start: str, changes: Mapping[str, Blob], message: str, parent: str | None = None) -> str:
        """Commit the files that changed in a checkout of `start`, which is by default the parent.

        Raises WorkFails if a filter cannot be run.
        """
        work = self._base.mirror.commit(start, changes, "Unfiltered work")
        return self.commit(self.stored_tree(start, work), [parent or start], message)

    def stored_tree(self, start: str, work: str) -> str:
        """Return the filtered tree of a snapshot. If a filter cannot be run, tell the owner and raise WorkFails."""
        try:
            return content.stored_tree(self._base, start, work)
        except WorkFails as failure:
            self._tell_once(str(failure), mask_of(self._context.home).text(str(failure)))
            raise

    def merge(self, ours: str, theirs: str, branch: str) -> str | None:
        """Make the commit that merges a branch. Returns None if the two conflict."""
        tree = self._base.mirror.merged_tree(ours, theirs)
        return self.commit(tree, [ours, theirs], messages.for_merge(self._base, branch)) if tree else None

    def commit(self, tree: str, parents: list[str], message: str) -> str:
        """Commit a tree that is filtered already. Raises Unavailable if it must be signed and cannot be."""
        env = with_settings(self._owner.env, {"i18n.commitEncoding": "UTF-8"})
        for role, person in self._people.items():
            env[f"GIT_{role}_NAME"] = person.name
            env[f"GIT_{role}_EMAIL"] = person.email
            env[f"GIT_{role}_DATE"] = clock.now().isoformat()
        arguments = [tree]
        for parent in parents:
            arguments += ["-p", parent]
        text = printable(self._signed_off(message)).encode()
        if self._signs and not self._has_key_failed:
            try:
                return signing.signed_commit(self._owner, arguments, text, env)
            except signing.CannotSign as error:
                self._tell_unsigned(printable(str(error)))
                self._has_key_failed = True
        return self._owner.git.text("commit-tree", *arguments, stdin=text, env=env)

    def would_have_made(self, start: str, tip: str) -> bool:
        """Whether each commit that a worker hands in has the owner's identity, signature, style and filters."""
        base = self._base
        convention = convention_of(base)
        for commit in base.mirror.commits_between(tip, start):
            headers, _, message = base.mirror.git.text("cat-file", "commit", commit).partition("\n\n")
            author = self._people["AUTHOR"]
            if f"\nauthor {author.name} <{author.email}> " not in headers:
                return False
            if self._signs and "\ngpgsig" not in headers:
                return False
            if self._signed_off(message) != message or (convention and not convention.fits(message)):
                return False
            parent = base.mirror.git.commit(f"{commit}^") or start
            try:
                if content.stored_tree(base, parent, commit, is_committed=True) != base.mirror.tree_of(commit):
                    return False
            except WorkFails:
                return False
        return True

    @property
    def _signs(self) -> bool:
        if self._settings.sign in ("true", "false"):
            return self._settings.sign == "true"
        return self._owner.is_on("commit.gpgsign")

    @cached_property
    def _people(self) -> dict[str, Person]:
        """The author and the committer, by git's names for them. As with `--author`, the owner stays the committer."""
        author = _parse(self._settings.author or self._identity("AUTHOR")) or Person(**IDENTITY)
        return {"AUTHOR": author, "COMMITTER": _parse(self._identity("COMMITTER")) or author}

    def _identity(self, role: str) -> str:
        return decode_output(self._owner.git.run("var", f"GIT_{role}_IDENT", ok=(0, 128)).stdout)

    def _signed_off(self, message: str) -> str:
        if not self._settings.signoff:
            return message
        committer = self._people["COMMITTER"]
        line = f"Signed-off-by: {committer.name} <{committer.email}>"
        return message if line in message.splitlines() else f"{message.rstrip()}\n{line}\n"

    def _tell_unsigned(self, why: str) -> None:
        """Tell the owner once a run that commits are not signed, or raise Unavailable if they must be."""
        if self._settings.sign == "true":
            raise Unavailable(f"nothing was committed, because `commit.sign` is true and {why}")
        advice = "Unlock it in your agent, or set `commit: {sign: false}`"
        self._tell_once("unsigned", f"its commits are not signed: {why}. {advice}")

    def _tell_once(self, topic: str, line: str) -> None:
        """Put a line in the note, unless this run has told the project's `topic` already."""
        project = self._base.project.name
        if (project, topic) not in self._context.told_gaps:
            self._context.told_gaps.add((project, topic))
            self._context.report_outage(project, line)


def _parse(text: str) -> Person | None:
    match = _PERSON.match(text)
    return Person(match[1], match[2]) if match else None
