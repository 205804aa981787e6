"""The tracked files that commands lead to, as text or as data. The likely ones are read in one batch."""

import posixpath
import re
from collections.abc import Iterable

import msgspec
import tomli

from fleet.errors import BadInput
from lenses.commands.model import CallContext, CannotFollow
from lenses.readers.limits import check_size
from lenses.readers.workflows import WORKFLOW, Table, load, table
from lenses.view import CommitView

_LIKELY_NEEDED = re.compile(
    r"((GNUm|[Mm])akefile|\.?[Jj]ustfile|package\.json|(pyproject|tox|Cargo)\.toml|(tox|pytest)\.ini|setup\.cfg"
    r"|noxfile\.py|\.gitlab-ci\.yml|\.gitlab/.*\.ya?ml|\.github/actions/.*action\.ya?ml|(scripts?|ci)/[^/.]+(\.sh)?)\Z"
)


class ProjectFiles:
    """The files of one commit. Each is read and parsed at most once."""

    def __init__(self, view: CommitView) -> None:
        self.view = view
        self.tracked = view.files
        self._texts: dict[str, str] = {}
        self._data: dict[str, Table] = {}
        self._ci_files: dict[str, Table] = {}
        self.prefetch(path for path in view.files if WORKFLOW.match(path) or _LIKELY_NEEDED.match(path))

    def prefetch(self, paths: Iterable[str]) -> None:
        unread = [path for path in paths if self.tracked[path].regular and path not in self._texts]
        for path, data in self.view.read(unread):
            if isinstance(data, bytes):
                self._texts[path] = _decode(data)

    def text(self, path: str) -> str:
        if path not in self._texts:
            self._texts[path] = _decode(self.view.content(path))
        check_size(len(self._texts[path]), what=path)
        return self._texts[path]

    def find(self, context: CallContext, *names: str) -> str | None:
        """Return the path of the first of these names that is a tracked file, with its symlink followed."""
        for path in map(context.path, names):
            if path in self.tracked and not self.tracked[path].regular:
                path = self.view.symlinks.get(path, "")
            if path in self.tracked and self.tracked[path].regular:
                return path
        return None

    def find_upwards(self, context: CallContext, *names: str) -> str | None:
        """Like `find`, but also look in each folder above."""
        path = self.find(context, *names)
        while not path and context.folder.strip("/"):
            context = context._replace(folder=posixpath.dirname(context.folder))
            path = self.find(context, *names)
        return path

    def ci_file(self, path: str) -> Table:
        """Return the YAML of a workflow, an action or a GitLab file. Raises BadInput if it is not valid."""
        if path not in self._ci_files:
            text = self.text(path)
            try:
                self._ci_files[path] = load(text, path)
            except BadInput as error:
                raise BadInput(f"{path} cannot be read: {error}") from None
        return self._ci_files[path]

    def data(self, path: str) -> Table:
        """Return the contents of a JSON or TOML file. Raises CannotFollow if it is not valid."""
        if path not in self._data:
            loads = msgspec.json.decode if path.endswith(".json") else tomli.loads
            try:
                self._data[path] = table(loads(self.text(path)))
            except ValueError:
                raise CannotFollow(f"{path} is not valid") from None
        return self._data[path]


def _decode(data: bytes) -> str:
    return data.decode("utf-8-sig", "replace").replace("\r\n", "\n")
