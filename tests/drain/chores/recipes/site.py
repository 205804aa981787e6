"""Running a recipe on a repository with real programs, and without a desk."""

import itertools
import os
import shutil
import subprocess
from contextlib import closing
from types import SimpleNamespace

from drain.chores.recipes import RECIPES
from drain.locks.causes import why_failed
from drain.workspace.errors import StepFailed
from fleet.config.settings import Chore
from fleet.process.runner import JobResult
from lenses.view import CommitView
from tests.lenses.helpers import target
from tests.repos import Repo


class PlainSite:
    def __init__(self, repo, view, chore, check):
        self.view = view
        self.chore = chore
        self.workspace = SimpleNamespace(discard=lambda checkout: shutil.rmtree(checkout.path))
        self._repo = repo
        self._check = check

    def checkout(self, *, set_up=True, tree=None):
        folders = (self._repo.path.with_name(f"{self._repo.path.name}-{number}") for number in itertools.count())
        folder = next(folder for folder in folders if not folder.exists()) / self._repo.path.name
        self._repo.git("clone", "-q", "--shared", ".", folder)
        if tree:
            Repo(folder).git("read-tree", "-u", "--reset", tree)
        return SimpleNamespace(path=folder)

    def run(self, command, checkout, env=None):
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        ran = subprocess.run(["sh", "-c", command], cwd=checkout.path, env={**os.environ, **(env or {})}, **pipes)
        return JobResult("exit", ran.returncode, 0, ran.stdout)

    def require(self, command, checkout, env=None):
        result = self.run(command, checkout, env)
        if not result.ok:
            raise StepFailed(why_failed(result), result.tail)
        return result

    def changed_tree(self, checkout):
        objects = str(self._repo.path / ".git/objects")
        env = {"GIT_INDEX_FILE": ".git/taken", "GIT_OBJECT_DIRECTORY": objects}
        tree = self.require("git read-tree HEAD && git add -A && git write-tree", checkout, env).tail.strip()
        return None if tree == self._repo.git("rev-parse", "HEAD^{tree}") else tree

    def why_worse(self, tree):
        if self._check and not self.run(self._check, self.checkout(tree=tree)).ok:
            return "`check` fails"
        return None


def run_recipe(repo, name, check=None, **keys):
    """The recipe's result, and the new text of each file that it changes."""
    with closing(CommitView(target(repo.path))) as view:
        result = RECIPES[name].run(PlainSite(repo, view, Chore(use=name, **keys), check))
    paths = repo.git("diff", "--name-only", "HEAD", result.tree).splitlines() if result.tree else []
    return result, {path: repo.blob(result.tree, path).decode() for path in paths}
