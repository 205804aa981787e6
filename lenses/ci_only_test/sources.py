"""The files that commands lead to. The likely ones are read in one batch."""

import posixpath
import re
from collections.abc import Iterable

import msgspec
import tomli

from fleet.errors import BadInput
from lenses.ci_only_test.model import Lost, Place
from lenses.readers.limits import check_size
from lenses.readers.workflows import WORKFLOW, Table, load, table
from lenses.view import CommitView

_LIKELY = re.compile(
    r"((GNUm|[Mm])akefile|\.?[Jj]ustfile|package\.json|(pyproject|tox|Cargo)\.toml|(tox|pytest)\.ini|setup\.cfg"
    r"|noxfile\.py|\.gitlab-ci\.yml|\.gitlab/.*\.ya?ml|\.github/actions/.*action\.ya?ml|(scripts?|ci)/[^/.]+(\.sh)?)\Z"
)


class Sources:
    def __init__(self, view: CommitView) -> None:
        self.view = view
        self.files = view.files
        self._texts: dict[str, str] = {}
        self._data: dict[str, Table] = {}
        self._ci_files: dict[str, Table] = {}
        self.fetch(path for path in view.files if WORKFLOW.match(path) or _LIKELY.match(path))

    def fetch(self, paths: Iterable[str]) -> None:
        for path, data in self.view.read(p for p in paths if self.files[p].regular and p not in self._texts):
            if isinstance(data, bytes):
                self._texts[path] = _decoded(data)

    def text(self, path: str) -> str:
        if path not in self._texts:
            self._texts[path] = _decoded(self.view.content(path))
        check_size(len(self._texts[path]), what=path)
        return self._texts[path]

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

    def ci_file(self, path: str) -> Table:
        if path not in self._ci_files:
            text = self.text(path)
            try:
                self._ci_files[path] = load(text, path)
            except BadInput as error:
                raise BadInput(f"{path} cannot be read: {error}") from None
        return self._ci_files[path]

    def data(self, path: str) -> Table:
        if path not in self._data:
            loads = msgspec.json.decode if path.endswith(".json") else tomli.loads
            try:
                self._data[path] = table(loads(self.text(path)))
            except ValueError:
                raise Lost(f"{path} is not valid") from None
        return self._data[path]


def _decoded(data: bytes) -> str:
    return data.decode("utf-8-sig", "replace").replace("\r\n", "\n")
