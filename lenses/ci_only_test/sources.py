"""The files that commands lead to. The likely ones are read in one batch."""

import json
import posixpath
import re
import tomllib
from collections.abc import Iterable

from lenses.ci_only_test.model import Lost, Place
from lenses.view import View
from lenses.workflows import WORKFLOW, Table, table

_LIKELY = re.compile(
    r"((GNUm|[Mm])akefile|\.?[Jj]ustfile|package\.json|(pyproject|tox|Cargo)\.toml|(tox|pytest)\.ini|setup\.cfg"
    r"|noxfile\.py|\.gitlab-ci\.yml|\.gitlab/.*\.ya?ml|\.github/actions/.*action\.ya?ml|(scripts?|ci)/[^/.]+(\.sh)?)\Z"
)


class Sources:
    def __init__(self, view: View) -> None:
        self.view = view
        self.files = view.files
        self._texts: dict[str, str] = {}
        self.fetch(path for path in view.files if WORKFLOW.match(path) or _LIKELY.match(path))

    def fetch(self, paths: Iterable[str]) -> None:
        for path, data in self.view.read(p for p in paths if self.files[p].regular and p not in self._texts):
            if isinstance(data, bytes):
                self._texts[path] = data.decode("utf-8-sig", "replace")

    def text(self, path: str) -> str:
        if path not in self._texts:
            self._texts[path] = self.view.content(path).decode("utf-8-sig", "replace")
        return self._texts[path].replace("\r\n", "\n")

    def first(self, place: Place, *names: str) -> str | None:
        """The first of these that is a tracked file, with its symlink followed."""
        for path in map(place.path, names):
            if path in self.files and not self.files[path].regular:
                path = self.view.symlinks.get(path, "")
            if path in self.files and self.files[path].regular:
                return path
        return None

    def nearest(self, place: Place, *names: str) -> str | None:
        while not (path := self.first(place, *names)) and place.folder.strip("/"):
            place = place._replace(folder=posixpath.dirname(place.folder))
        return path

    def data(self, path: str) -> Table:
        try:
            return table((json.loads if path.endswith(".json") else tomllib.loads)(self.text(path)))
        except ValueError:
            raise Lost(f"{path} is not valid") from None
