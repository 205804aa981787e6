"""Repositories on a real Gitea."""

import itertools
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import httpx

from benchmarks.soak.languages import Language
from benchmarks.soak.repository import Repository, Request, Sight

_PATIENCE_S = 60


class Hosted(Repository):
    """`api` reaches Gitea itself. The clone's remote, which the desk uses too, is at `site`."""

    hosted = True
    _place = "refs/remotes/origin/"

    def __init__(self, path: Path, language: Language, api: httpx.Client, site: str) -> None:
        super().__init__(path, language)
        self._api = api
        made = api.post("/user/repos", json={"name": self.name, "private": True, "default_branch": "main"})
        full_name = made.raise_for_status().json()["full_name"]
        self._root = f"/repos/{full_name}"
        self.git("remote", "add", "origin", f"{site}/{full_name}.git")
        self.git("config", "http.extraHeader", f"Authorization: {api.headers['Authorization']}")
        self.share()
        _until(lambda: not self._get("")["empty"])  # Gitea takes in a push in the background.

    def look(self) -> Sight:
        self.git("fetch", "-q", "--prune", "origin")
        return super().look()._replace(requests=tuple(self._requests()))

    def pull(self) -> None:
        self.git("pull", "-q", "--no-rebase", "--no-edit", "origin", "main")

    def share(self) -> None:
        self.git("push", "-q", "origin", "main")

    def merge(self, branch: str, *, squash: bool) -> None:
        """Merge the branch's request. Gitea refuses until it has worked out, in the background, that it can."""
        [number] = self._open(branch)
        wish = {"Do": "squash" if squash else "merge", "delete_branch_after_merge": squash}
        _until(lambda: self._api.post(f"{self._root}/pulls/{number}/merge", json=wish).is_success)

    def comment(self, branch: str, text: str) -> None:
        [number] = self._open(branch)
        self._api.post(f"{self._root}/issues/{number}/comments", json={"body": text}).raise_for_status()

    def reject(self, branch: str) -> None:
        for number in self._open(branch):
            self._api.patch(f"{self._root}/pulls/{number}", json={"state": "closed"}).raise_for_status()

    def _move(self, branch: str, commit: str) -> None:
        self.git("push", "-q", "origin", f"{commit}:refs/heads/{branch}")

    def _open(self, branch: str) -> list[int]:
        return [each.number for each in self._requests() if (each.branch, each.state) == (branch, "open")]

    def _requests(self) -> Iterator[Request]:
        for page in itertools.count(1):
            pulls = self._get(f"/pulls?state=all&limit=50&page={page}")
            for pull in pulls:
                state = "merged" if pull["merged"] else pull["state"]
                yield Request(pull["number"], pull["head"]["label"], pull["html_url"], state)
            if len(pulls) < 50:
                return

    def _get(self, path: str) -> Any:
        return self._api.get(self._root + path).raise_for_status().json()


def _until(condition: Callable[[], bool]) -> None:
    deadline = time.monotonic() + _PATIENCE_S
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError(f"Gitea kept the owner waiting for {_PATIENCE_S} s")
        time.sleep(0.3)
