"""The kinds of forge, and the hosts that give their kind away."""

import re

from fleet.forges.adapter import Adapter
from fleet.forges.gitea import Gitea
from fleet.forges.github import GitHub
from fleet.forges.gitlab import GitLab

KINDS: dict[str, type[Adapter]] = {"github": GitHub, "gitlab": GitLab, "gitea": Gitea, "forgejo": Gitea}
_HOSTS = {"codeberg.org": "forgejo", "salsa.debian.org": "gitlab", "framagit.org": "gitlab", "invent.kde.org": "gitlab"}


def recognise(host: str) -> str | None:
    if host.endswith(".ghe.com"):
        return "github"
    return _HOSTS.get(host) or next((word for word in re.split(r"[.-]", host) if word in KINDS), None)
