"""The remote of a project that pushes, and the forge behind it."""

from collections.abc import Iterator
from contextlib import contextmanager

from fleet.config.settings import Project, Settings
from fleet.errors import DeskError
from fleet.forges import connect
from fleet.forges.interface import Forge
from fleet.git.clone import Clone
from fleet.git.command import GitError
from gate.model.entry import Entry


class Remote:
    """A remote's addresses, the environment that git needs to reach it, and its forge.

    git may reach it with the owner's own credentials when the forge cannot be used. So that failure is kept, and
    raised only by `forge`.
    """

    def __init__(self, project: Project, clone: Clone | None, settings: Settings) -> None:
        self.environment: dict[str, str] = {}
        self.outage_reported = False
        self.auto_merged: list[Entry] = []  # the entries whose requests merged by themselves in this run
        self._forge: Forge | None = None
        self._forge_failure: DeskError | None = None
        if clone:
            self.url, self.push_url = clone.addresses(project.remote)
            ssh_command = clone.git.setting("core.sshCommand")
            if ssh_command:
                self.environment["GIT_SSH_COMMAND"] = ssh_command
        else:
            self.url = self.push_url = project.url or ""
        try:
            ssh_command = self.environment.get("GIT_SSH_COMMAND")
            self._forge = connect(self.url, settings.forges, push_url=self.push_url, ssh_command=ssh_command)
            if self._forge:
                self.environment |= self._forge.git_environment()
        except DeskError as error:
            self._forge_failure = error

    def forge(self) -> Forge | None:
        """Return the forge, or None for a plain git remote. Raises DeskError if it cannot be used."""
        if self._forge_failure:
            raise self._forge_failure
        return self._forge

    @contextmanager
    def explained(self) -> Iterator[None]:
        """Put the forge's failure before any failure of git, since a missing token is then the likely cause."""
        try:
            yield
        except GitError as error:
            if self._forge_failure:
                raise DeskError(f"{self._forge_failure}; {error}") from None
            raise
