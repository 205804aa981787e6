"""Builds a base and a piece of work in a real repository."""

from types import SimpleNamespace

from drain.harness.parts import WorkParts
from drain.harness.signs import find_signs
from fleet.config.settings import Project
from fleet.git.mirror import Mirror
from tests.repos import Repo


class Work:
    def __init__(self, folder, base, change):
        self.repo = Repo(folder / "repo")
        self.start = self.repo.commit(base)
        self.commit = self.repo.commit(change)
        project = Project(path=str(self.repo.path), name="app")
        self.workspace = SimpleNamespace(project=project, mirror=Mirror(self.repo.path / ".git"))

    def parts(self, command="pytest", named=()):
        return WorkParts(self.workspace, self.start, self.commit, [command], named)

    def halves(self, path, command="pytest"):
        """Return a file's text with only the work's product, and with only its tests."""
        parts = self.parts(command)
        commits = [parts.commit_with(product=each, tests=not each, settings=False) for each in (True, False)]
        return tuple(self.repo.blob(commit, path).decode() for commit in commits)

    def signs(self, fixed=None):
        product = self.parts().commit_with(product=True, tests=False, settings=False)
        return find_signs(self.workspace, self.start, product, self.commit, fixed or {})
