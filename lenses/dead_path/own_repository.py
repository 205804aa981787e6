"""Tells whether an address on a forge is that of the scanned repository, and a branch its default one."""

import re
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from fleet.errors import DeskError
from lenses.dead_path.web_links import origin_of
from lenses.view import CommitView

_SCHEME_AND_USER = re.compile(r"^(?:[\w+]+://)?(?:[^@/]+@)?")
_PORT_OR_COLON = re.compile(r":(?:\d+/)?")
_NPM_SHORTHAND = re.compile(r"^(?:github:)?([\w-]+/[\w.-]+)$")
_MANIFESTS = ("package.json", "Cargo.toml", "pyproject.toml", "go.mod")
_DECLARED_ADDRESS = re.compile(
    r"""^(?:module |\s*"?(?:repository|source(?: code)?)"?\s*[:=]\s*(?:\{[^}]*?"url":\s*)?["'])([^\s"']+)""",
    re.IGNORECASE | re.MULTILINE,
)


class OwnRepository:
    """The address and default branch of one project. Git is asked only when they are first needed."""

    def __init__(self, view: CommitView) -> None:
        self._view = view

    def has_address(self, address: str) -> bool:
        """Whether `address`, such as `github.com/owner/name`, is this repository's."""
        return address in self._addresses

    def is_scanned_branch(self, branch: str) -> bool:
        """Whether a URL's `branch` is the one that is scanned. `HEAD` is not, if the config names another as `base`."""
        base = self._view.project.base
        if branch == "HEAD":
            return not base or base == self._default_branch
        return branch == (base or self._default_branch)

    @cached_property
    def _addresses(self) -> set[str]:
        """The address of `origin`. Only without one do the manifests count, since a fork's name its upstream."""
        origin = origin_of(self._view)
        if origin:
            return {_bare_address(origin)}
        manifests = "\n".join(self._view.text(name) for name in _MANIFESTS)
        urls = [_NPM_SHORTHAND.sub(r"github.com/\1", url) for url in _DECLARED_ADDRESS.findall(manifests)]
        return {_bare_address(url) for url in urls}

    @cached_property
    def _default_branch(self) -> str:
        """The repository's own default branch. Without a clone, a mirror tells it only by its usual names."""
        from fleet.git import base_branch  # Few scans get this far, and the rest are spared the import.
        from fleet.git.clone import Clone

        project = self._view.project
        if project.path:
            with suppress(DeskError):
                return base_branch.in_clone(Clone(Path(project.path)), None).name
            return ""
        usual = [name for name in ("main", "master") if self._view.git.commit(f"refs/remotes/origin/{name}")]
        return usual[0] if len(usual) == 1 else ""


def _bare_address(url: str) -> str:
    address = _PORT_OR_COLON.sub("/", _SCHEME_AND_USER.sub("", url.lower()), count=1)
    return address.rstrip("/").removesuffix(".git")
