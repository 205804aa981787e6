"""Turning the files of some work into the blobs that the owner's `git add` would store: filters and line endings.

The base's attributes choose a filter, and the owner's settings define it. It runs in the owner's clone and gets the
content as input, so no program or attribute of the work's runs as the owner.
"""

import shlex
import shutil
import tempfile
from pathlib import Path

from fleet.errors import DeskError
from fleet.git import lfs, plain_copies
from fleet.git.as_owner import OwnersGit, with_settings
from fleet.git.command import Git, GitError, split_fields
from fleet.git.mirror import Blob, Mirror
from fleet.git.new_objects import read_objects

_UNSET = ("unspecified", "unset", "set")  # What `check-attr` prints for an attribute with no value.
_SCRATCH_SETTINGS = {
    "core.bare": "false",
    "core.ignoreStat": "false",
    "core.safecrlf": "false",
    "core.sparseCheckout": "false",
    "core.splitIndex": "false",
}
_SCRATCH_VARIABLES = "GIT_DIR GIT_WORK_TREE GIT_INDEX_FILE GIT_OBJECT_DIRECTORY GIT_CONFIG_COUNT"


class CannotFilter(DeskError):
    """A file cannot be stored as the repository asks."""


def stored_blobs(owner: OwnersGit, base: str, start: str, work: str, *, is_committed: bool) -> dict[str, Blob]:
    """Return the files that `work` changed since `start` and that the owner's git would store otherwise.

    With `is_committed`, someone's git made `work`, and may have run the filters already. Raises CannotFilter.
    """
    files = _changed_files(owner, start, work)
    if not files:
        return {}
    with tempfile.TemporaryDirectory(dir=owner.mirror) as scratch:
        stored = _Staging(owner, Path(scratch), start).store(base, work, files, is_committed=is_committed)
    return {path: blob for path, blob in stored.items() if blob != files[path]}


def find_unfiltered(owner: OwnersGit, base: str, start: str, work: str, filtered_by: str | None) -> str | None:
    """Return a file that `work` changed since `start` and holds without the filter that `base` gives it, or None.

    `filtered_by` is the commit whose attributes chose the filters that ran on the work, if any did. Those are not run
    again, since some give another result each time. Raises CannotFilter.
    """
    files = _changed_files(owner, start, work)
    if not files:
        return None
    with tempfile.TemporaryDirectory(dir=owner.mirror) as scratch:
        return _Staging(owner, Path(scratch), start).find_unfiltered(base, files, filtered_by)


def _changed_files(owner: OwnersGit, start: str, work: str) -> dict[str, Blob]:
    changes = Mirror(owner.mirror).changes(start, work)
    return {path: blob for path, blob in changes.items() if blob.mode.startswith("100")}


class _Staging:
    """An index and an empty work tree, in which git has the owner's settings."""

    def __init__(self, owner: OwnersGit, scratch: Path, start: str) -> None:
        self._owner = owner
        self._mirror = Mirror(owner.mirror)
        self._start = start
        self._scratch = scratch
        self._folder = scratch / "files"
        self._folder.mkdir()
        self._git = Git(self._folder)
        places = {"GIT_DIR": owner.git_dir, "GIT_WORK_TREE": str(self._folder), "GIT_INDEX_FILE": f"{scratch}/index"}
        no_filters = {key: "" for key in owner.settings if key.startswith("filter.")}  # Each is turned on in its turn.
        self._env = with_settings(owner.env | places, _SCRATCH_SETTINGS | no_filters)

    def store(self, base: str, work: str, files: dict[str, Blob], *, is_committed: bool) -> dict[str, Blob]:
        trusted = self._attributes(base, files)
        attributes = self._attributes(work, files)
        groups: dict[str | None, dict[str, Blob]] = {}
        for path, blob in files.items():
            name = _filter_of(trusted[path])
            wanted = _filter_of(attributes[path])
            if name != wanted and (name or self._is_known(wanted)):
                raise CannotFilter(f"it changed both {path} and the filter that .gitattributes gives that file")
            if name or self._converts_line_endings(attributes[path]):
                groups.setdefault(name, {})[path] = blob
        stored: dict[str, Blob] = {}
        for name, group in groups.items():
            if name:
                stored |= self._filtered(name, group, is_committed=is_committed)
            else:
                self._write(group)
                stored |= self._add(group, self._env)
        return stored

    def find_unfiltered(self, base: str, files: dict[str, Blob], filtered_by: str | None) -> str | None:
        earlier = self._attributes(filtered_by, files) if filtered_by else None
        present = self._attributes(base, files)
        for path, blob in files.items():
            name = _filter_of(present[path])
            if not name or (earlier and _filter_of(earlier[path]) == name):
                continue
            if self._filtered(name, {path: blob}, is_committed=True)[path] != blob:
                return path
        return None

    def _attributes(self, tree: str, files: dict[str, Blob]) -> dict[str, dict[str, str]]:
        """Put a tree in the index, and return the attributes that it and the owner give each file."""
        self._git.run("read-tree", tree, env=self._env)
        names = ("filter", "text", "eol", "working-tree-encoding")
        paths = lfs.joined(list(files))
        listing = self._git.text("check-attr", "--cached", "-z", "--stdin", *names, stdin=paths, env=self._env)
        fields = split_fields(listing)
        attributes: dict[str, dict[str, str]] = {path: {} for path in files}
        for path, name, value in zip(fields[::3], fields[1::3], fields[2::3], strict=True):
            attributes[path][name] = value
        return attributes

    def _is_known(self, name: str | None) -> bool:
        """Whether a filter that the work names anew means something here. The owner's git passes over any other."""
        return name is not None and (name.startswith(("lfs", "git-crypt")) or bool(self._commands(name)))

    def _converts_line_endings(self, attributes: dict[str, str]) -> bool:
        if attributes["working-tree-encoding"] not in _UNSET or attributes["text"] == "unset":
            return False  # A snapshot has decoded the file already, and git would decode it again.
        is_text = attributes["text"] != "unspecified" or attributes["eol"] not in _UNSET
        return is_text or self._owner.is_on("core.autocrlf")

    def _filtered(self, name: str, files: dict[str, Blob], *, is_committed: bool) -> dict[str, Blob]:
        """Run one filter on its files, and keep a plain copy of each blob that it makes unreadable."""
        failure = f"the filter {name} cannot be run on {next(iter(files))}"
        if not self._commands(name):
            where = "your clone" if self._owner.clone else "your global git settings"
            raise CannotFilter(f"{failure}: it is not set up in {where}")
        plain_copies.prune(self._owner.mirror)
        try:
            if name == "lfs":
                return self._as_pointers(files)
            return self._cleaned(name, files, is_committed=is_committed)
        except GitError as error:
            raise CannotFilter(f"{failure}: {error.cause}") from None

    def _as_pointers(self, files: dict[str, Blob]) -> dict[str, Blob]:
        store = self._scratch / "lfs"
        self._write(files)
        stored = self._add(files, with_settings(self._filter_env("lfs", "clean"), {"lfs.storage": str(store)}))
        clone = self._owner.clone
        for path, blob in stored.items():
            oid = lfs.pointed_at(self._mirror.read(blob))
            if blob != files[path]:
                plain_copies.keep(self._owner.mirror, blob.oid, self._folder / path)
            elif oid and clone:  # It was a pointer already.
                content = lfs.object_path(lfs.store_of(clone.common_dir), oid)
                if content.is_file():
                    shutil.copyfile(content, self._folder / path)
                    plain_copies.keep(self._owner.mirror, blob.oid, self._folder / path)
        return stored

    def _cleaned(self, name: str, files: dict[str, Blob], *, is_committed: bool) -> dict[str, Blob]:
        if not is_committed:
            self._require_was_readable(name, files)
        self._write(files)
        old_oids = set(self._mirror.git.text("ls-tree", "-r", "--object-only", self._start).split())
        unlocked = set()  # What the owner's key has opened must not be shown to a child.
        for path, blob in files.items():
            if is_committed or blob.oid in old_oids:  # Cleaned as it is, it would be encrypted twice.
                plain = self._smudged(name, path, blob)
                if plain != self._mirror.read(blob):
                    (self._folder / path).write_bytes(plain)
                    unlocked.add(path)
        stored = self._add(files, self._filter_env(name, "clean"))
        for path, blob in stored.items():
            if blob.oid in old_oids:  # It was only moved or copied.
                continue
            plain = self._smudged(name, path, blob)
            if plain != self._mirror.read(blob):
                (self._folder / path).write_bytes(plain)
                plain_copies.keep(self._owner.mirror, blob.oid, self._folder / path, is_shown=path not in unlocked)
        return stored

    def _require_was_readable(self, name: str, files: dict[str, Blob]) -> None:
        """Refuse a change to a file that its checkout held only in the stored form, such as an encrypted one."""
        for path, old in self._mirror.blobs(self._start, files).items():
            new = files[path]
            if old.oid == new.oid or plain_copies.path_of(self._owner.mirror, old.oid).exists():
                continue
            if not old.mode.startswith("100"):
                continue
            if self._smudged(name, path, old).splitlines() != self._mirror.read(old).splitlines():
                raise CannotFilter(f"it changed {path}, which it could not read without the filter {name}")

    def _smudged(self, name: str, path: str, blob: Blob) -> bytes:
        """Return a blob as the owner's checkout would hold it."""
        if not self._commands(name).keys() & {"smudge", "process"}:
            return self._mirror.read(blob)
        env = with_settings(self._filter_env(name, "smudge"), {"core.autocrlf": "false", "core.eol": "lf"})
        self._git.run("update-index", "--add", "--cacheinfo", blob.mode, blob.oid, path, env=env)
        self._git.run("checkout-index", "--force", f"--prefix={self._scratch}/smudged/", "--", path, env=env)
        return (self._scratch / "smudged" / path).read_bytes()

    def _commands(self, name: str) -> dict[str, str]:
        commands = {kind: self._owner.settings.get(f"filter.{name}.{kind}") for kind in ("clean", "smudge", "process")}
        return {kind: command for kind, command in commands.items() if command}

    def _filter_env(self, name: str, direction: str) -> dict[str, str]:
        """Return the variables with which a filter runs in the owner's clone, and its failure is an error."""
        commands = self._commands(name)
        is_defined = direction in commands or "process" in commands
        settings = {f"filter.{name}.required": str(is_defined).lower()}
        folder = shlex.quote(str(self._owner.git.path))
        for kind, command in commands.items():
            place = folder if kind == "process" else folder.replace("%", "%%")
            in_clone = f"unset {_SCRATCH_VARIABLES}; cd {place} || exit; {command}"
            # In the clone, git-lfs would take the size of the owner's file at that path for that of its input.
            settings[f"filter.{name}.{kind}"] = command if name == "lfs" else in_clone
        return with_settings(self._env, settings)

    def _write(self, files: dict[str, Blob]) -> None:
        """Put the files in the work tree, as they are."""
        paths = [self._folder / path for path in files]
        for path in paths:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(b"")
        listing = "".join(f"{blob.oid} {number}\n" for number, blob in enumerate(files.values()))
        for piece in read_objects(self._mirror.git, listing.encode()):
            with paths[int(piece.path)].open("ab") as file:
                file.write(piece.data)

    def _add(self, files: dict[str, Blob], env: dict[str, str]) -> dict[str, Blob]:
        """Add the files to the index, and return their blobs.

        Their old blobs go there first, since git leaves CRLF alone in a file that was stored with it.
        """
        old = self._mirror.blobs(self._start, files)
        gone = Blob("0", "0" * len(self._start))
        rows = [f"{' '.join(old.get(path, gone))}\t{path}" for path in files]
        self._git.run("update-index", "-z", "--index-info", stdin=lfs.joined(rows), env=env)
        self._git.run("update-index", "--add", "-z", "--stdin", stdin=lfs.joined(list(files)), env=env)
        stored = {}
        for row in self._git.names("ls-files", "--stage", "-z", env=env):
            details, _, path = row.partition("\t")
            if path in files:
                stored[path] = files[path]._replace(oid=details.split()[1])
        return stored


def _filter_of(attributes: dict[str, str]) -> str | None:
    return None if attributes["filter"] in _UNSET else attributes["filter"]
