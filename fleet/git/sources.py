"""Where a checkout gets what its commit only points to: tags, submodules and LFS files."""

from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from fleet.secrets.urls import without_credentials


class Sources(NamedTuple):
    """The places that one repository's extras come from.

    Addresses are read only in commits that no try made: a try could name any repository that the owner can read.
    """

    git_dir: Path | None = None  # of the owner's clone
    work_tree: Path | None = None
    url: str | None = None  # of its remote, with any login
    environment: Mapping[str, str] = {}  # what git needs to reach that
    downloads: Path | None = None  # a folder of the cache, for what the clone lacks
    base: str | None = None  # set if a try made the checkout's commit: the commit that it started from
    carried: Path | None = None  # on a cluster's machine, the files that the desk sent
    ignored: bytes = b""  # the owner's ignore patterns that no commit holds

    @property
    def public_url(self) -> str | None:
        return without_credentials(self.url) if self.url else None
