"""Repositories on a real Gitea."""

import itertools
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import httpx

from benchmarks.soak.repository import Repository, Request, Sight

_PATIENCE_S = 60


class Hosted(Repository):
    """`api` reaches Gitea itself. The clone's remote, which the desk uses too, is at `site`."""

    hosted = True

    def __init__(self, path: Path, api: httpx.Client, site: str) -> None:
        super().__init__(path)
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
        return self._sight("refs/remotes/origin/")._replace(requests=tuple(self._requests()))

    def pull(self) -> None:
        self.git("pull", "-q", "--no-rebase", "--no-edit", "origin", "main")

    def share(self) -> None:
        self.git("push", "-q", "origin", "main")

    def merge(self, branch: str, *, squash: bool) -> None:
        """Gitea refuses a request that conflicts, or that it has not yet checked. It then waits for another day."""
        for number in self._open(branch):
            wish = {"Do": "squash" if squash else "merge", "delete_branch_after_merge": squash}
            self._api.post(f"{self._root}/pulls/{number}/merge", json=wish)

    def reject(self, branch: str) -> None:
        for number in self._open(branch):
            self._api.patch(f"{self._root}/pulls/{number}", json={"state": "closed"}).raise_for_status()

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
            raise TimeoutError("Gitea did not take in a push")
        time.sleep(0.1)
