"""A mention in its file, and whether the commit has what it names."""

import re
from posixpath import dirname
from typing import NamedTuple

from lenses.dead_path.configs.formats import Format
from lenses.dead_path.configs.mention import Mention, Proof
from lenses.dead_path.reference import join
from lenses.readers.limits import check_path
from lenses.view import CommitView


class Place(NamedTuple):
    file: str
    format: Format
    mention: Mention

    @property
    def start(self) -> str:
        # Instructions in .claude/ speak of the folder above it.
        own = dirname(self.file)
        if self.mention.proof is Proof.OUTLIVED and own.endswith(".claude"):
            own = dirname(own)
        return join(own if self.format.local else "", self.mention.folder)

    @property
    def target(self) -> str:
        return join(self.start, self.mention.path)

    def is_reached(self, view: CommitView) -> bool:
        if view.has(view.real(self.target) or self.target):
            return True
        if self.mention.proof is Proof.OUTLIVED:
            # Prose leaves out the folders that the reader is taken to know.
            tail = f"/{join('', self.mention.path)}"
            return any(f"/{path}".endswith(tail) for paths in (view.files, view.folders) for path in paths)
        if not self.mention.pattern:
            return False
        prefix, search = f"{self.start}/".lstrip("/"), re.compile(self.mention.pattern).search
        return any(search(path[len(prefix) :]) for path in view.files if path.startswith(prefix))

    def is_absent(self, view: CommitView) -> bool:
        """And not for a good reason. A folder that is not there has its own mention."""
        check_path(len(self.mention.path) + len(self.mention.folder), self.mention.line)
        real = view.real(self.target)
        if real is None or self.is_reached(view) or not view.has(self.start):
            return False
        return real.partition("/")[0] != ".git" and "node_modules" not in real and not view.patterns.ignored(real)
