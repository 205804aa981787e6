"""A repository on the real Gitea, driven as the stand-ins are."""

import secrets
from functools import cache

import httpx

from fleet import forges
from fleet.config import settings
from tests.desk import wait_for
from tests.fleet.forges.gitea import PASSWORD, USER


class RealGitea:
    def __init__(self, gitea, repo):
        self.repo = repo
        self._start = repo.commit({"README.md": "A site\n"})
        self.hosted = gitea.host_repo(repo)
        self.remote = self.hosted.url

    def connect(self, **section):
        gitea = self.hosted.gitea
        section = {"kind": "gitea", "token_command": f"echo {_narrow_token(gitea)}"} | section
        return forges.connect(self.remote, {gitea.host: settings.ForgeSettings(**section)})

    def push(self, branch, conflict=False):
        name = secrets.token_hex(4)
        if conflict:
            self._push("main", name)
        return self._push(branch, name)

    def texts(self):
        return [(request["title"], request["body"]) for request in self.hosted.requests()]

    def report(self, commit, name, state):
        self.hosted.api("POST", f"/statuses/{commit}", state=state, context=name)

    def only_squash(self):
        others = ("merge_commits", "rebase", "rebase_explicit", "fast_forward_only_merge")
        self.hosted.api("PATCH", "", has_pull_requests=True, **{f"allow_{style}": False for style in others})

    def _push(self, branch, name):
        self.repo.git("checkout", "-qB", branch, self._start)
        commit = self.repo.commit({name: branch})
        self.hosted.git("push", "-f", "origin", branch)
        path = f"/repos/{self.hosted.name}/branches/{branch}"
        wait_for(lambda: self.hosted.gitea.send("GET", path).is_success)
        return commit


@cache
def _narrow_token(gitea):
    """With only the scope that the docs ask for."""
    wanted = {"name": "narrow", "scopes": ["write:repository"]}
    url = f"{gitea.url}/api/v1/users/{USER}/tokens"
    return httpx.post(url, json=wanted, auth=(USER, PASSWORD), timeout=60, trust_env=False).json()["sha1"]
