"""Builds a base and a piece of work in a real repository."""

from types import SimpleNamespace

from drain.harness.parts import WorkParts
from drain.harness.signs import find_signs
from fleet.config.settings import Project
from fleet.git.mirror import Mirror
from tests.repos import Repo


class Work:
    def __init__(self, folder, base, change):
        self.repo = Repo(folder / "repo", {"README": "A project\n", **base})
        self.start = self.repo.git("rev-parse", "HEAD")
        self.repo.commit(change)
        self.commit = self.repo.git("rev-parse", "HEAD")
        project = Project(path=str(self.repo.path), name="app")
        self.workspace = SimpleNamespace(project=project, mirror=Mirror(self.repo.path / ".git"))

    def parts(self, command="pytest", named=()):
        return WorkParts(self.workspace, self.start, self.commit, [command], named)

    def text(self, commit, path):
        return self.repo.git("show", f"{commit}:{path}")

    def signs(self, fixed=None):
        product = self.parts().commit_with(product=True, tests=False, settings=False)
        return find_signs(self.workspace, self.start, product, self.commit, fixed or {})
