"""The file system that a sandbox sees, as bwrap's arguments. It starts empty, and every path keeps its name."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Literal, NamedTuple

_MAX_LINKS = 40  # on the way to one path, as in the kernel
_BWRAP_OPTIONS = {
    "read": "--ro-bind",
    "write": "--bind",
    "scratch": "--bind",
    "other": "--ro-bind",
    "link": "--symlink",
}

_PathParts = tuple[str, ...]


class _Mount(NamedTuple):
    """What the sandbox has at one path. `source` is a path of the host, or for a link its target."""

    kind: Literal["read", "write", "scratch", "other", "hide", "link"]
    source: Path


class Mounts:
    """Rules for what a sandbox sees.

    A deeper path outranks the folder that holds it, and a later rule for a path replaces an earlier one.
    A path that does not exist is passed over.
    """

    def __init__(self) -> None:
        self._mounts: dict[Path, _Mount] = {}

    def copy(self) -> "Mounts":
        other = Mounts()
        other._mounts = dict(self._mounts)
        return other

    def read(self, paths: Iterable[Path]) -> None:
        """Show these paths, read-only."""
        self._show("read", paths)

    def write(self, paths: Iterable[Path]) -> None:
        """Show these paths, writable."""
        self._show("write", paths)

    def hide(self, paths: Iterable[Path]) -> None:
        """Make these paths look empty, even inside a folder that is shown. The root cannot be hidden."""
        for path in paths:
            real = Path(os.path.realpath(path))
            if os.access(real, os.F_OK) and real != real.parent:
                self._mounts[real] = _Mount("hide", real)

    def replace(self, path: Path, scratch: Path) -> None:
        """Show the folder `scratch`, writable, in place of `path`."""
        scratch.mkdir(parents=True, exist_ok=True)
        self._mounts[self._resolve_and_add_links(path)] = _Mount("scratch", scratch)

    def replace_file(self, path: Path, source: Path) -> None:
        """Show the file `source`, read-only, in place of the file at `path`."""
        self._mounts[self._resolve_and_add_links(path)] = _Mount("other", source)

    def prepare(self) -> list[str]:
        """Return bwrap's arguments, after clearing the way for the mount points that lie in scratch folders."""
        mounted: dict[_PathParts, _Mount] = {}
        arguments: list[str] = []
        outer_first = sorted(self._mounts.items(), key=lambda item: item[0].parts)
        for path, mount in outer_first:
            outer_parts = _find_nearest_above(path.parts, mounted)
            outer = mounted.get(outer_parts)
            if _is_redundant(mount, outer):
                continue
            if outer and outer.kind == "scratch":
                _clear_mount_point(outer.source, path.parts[len(outer_parts) :])
            mounted[path.parts] = mount
            arguments += _bwrap_arguments(path, mount)
        return arguments

    def _show(self, kind: Literal["read", "write"], paths: Iterable[Path]) -> None:
        for path in paths:
            if path.is_absolute() and os.access(path, os.F_OK):
                real = self._resolve_and_add_links(path)
                self._mounts[real] = _Mount(kind, real)

    def _resolve_and_add_links(self, path: Path) -> Path:
        """Return the real path. Each link on the way is made again inside, since programs find files through them."""
        real = Path("/")
        remaining = list(path.parts)
        links_followed = 0
        while remaining:
            part = remaining.pop(0)
            step = real.parent if part == ".." else real / part
            if links_followed < _MAX_LINKS and os.path.islink(step):  # noqa: PTH114 (Path's raises where it may not look)
                target = step.readlink()
                self._mounts[step] = _Mount("link", target)
                remaining = [*target.parts, *remaining]
                links_followed += 1
            else:
                real = step
        return real


def _find_nearest_above(parts: _PathParts, mounted: dict[_PathParts, _Mount]) -> _PathParts:
    """Return the deepest folder of `mounted` that holds a path, or () if none does."""
    for depth in range(len(parts) - 1, 0, -1):
        if parts[:depth] in mounted:
            return parts[:depth]
    return ()


def _is_redundant(mount: _Mount, outer: _Mount | None) -> bool:
    """Whether the sandbox looks the same without `mount`, given the mount of the nearest folder above it."""
    is_already_visible = outer is not None and outer.kind in ("read", "write")
    if mount.kind == "hide":
        return not is_already_visible
    if mount.kind == "link":
        return is_already_visible
    return outer is not None and mount.kind == outer.kind == "read"


def _bwrap_arguments(path: Path, mount: _Mount) -> list[str]:
    if mount.kind == "hide":
        return ["--tmpfs", str(path)] if path.is_dir() else ["--ro-bind", os.devnull, str(path)]
    return [_BWRAP_OPTIONS[mount.kind], str(mount.source), str(path)]


def _clear_mount_point(scratch: Path, inner_parts: _PathParts) -> None:
    """Remove a link or a file that an earlier job left on the way to a mount point inside `scratch`.

    bwrap makes its mount points while it still sees the host, so a link would lead it outside.
    """
    path = scratch
    for part in inner_parts:
        path /= part
        if path.is_symlink() or not path.is_dir():
            path.unlink(missing_ok=True)
            return
