"""The remote of a project that pushes, and the forge behind it."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from fleet.config.settings import Project, Settings
from fleet.errors import DeskError
from fleet.git.clone import Clone
from fleet.git.command import GitError
from gate.model.entry import Entry

if TYPE_CHECKING:
    from fleet.forges.interface import Forge


class Remote:
    """git may reach it with the owner's own credentials while the forge is down, so that failure waits in `forge`.

    `merged` are the entries whose requests merged by themselves in this run.
    """

    def __init__(self, project: Project, clone: Clone | None, settings: Settings) -> None:
        from fleet.forges import connect  # Only a project that pushes pays for importing httpx.

        self.url, self.push_url = clone.addresses(project.remote) if clone else (project.url or "",) * 2
        self.environment: dict[str, str] = {}
        self.trouble_told = False
        self.merged: list[Entry] = []
        self._forge: Forge | None = None
        self._failure: DeskError | None = None
        if clone and (ssh := clone.git.setting("core.sshCommand")):
            self.environment["GIT_SSH_COMMAND"] = ssh
        try:
            self._forge = connect(self.url, settings.forges)
            self.environment |= self._forge.git_environment() if self._forge else {}
        except DeskError as error:
            self._failure = error

    def forge(self) -> "Forge | None":
        """None for a plain git remote."""
        if self._failure:
            raise self._failure
        return self._forge

    @contextmanager
    def explained(self) -> Iterator[None]:
        """Where git fails too, a missing token is the likely cause."""
        try:
            yield
        except GitError as error:
            if self._failure:
                raise DeskError(f"{self._failure}; {error}") from None
            raise
