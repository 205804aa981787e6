"""The file system that a sandbox sees, as bwrap's arguments. It starts empty, and every path keeps its name."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Literal, NamedTuple

_MAX_HOPS = 40


class _Mount(NamedTuple):
    kind: Literal["read", "write", "scratch", "hide", "link"]
    source: Path


class Mounts:
    """A deeper path outranks the folder that holds it. One that does not exist is passed over."""

    def __init__(self) -> None:
        self._mounts: dict[Path, _Mount] = {}

    def copy(self) -> "Mounts":
        other = Mounts()
        other._mounts = dict(self._mounts)
        return other

    def read(self, paths: Iterable[Path]) -> None:
        self._show("read", paths)

    def write(self, paths: Iterable[Path]) -> None:
        self._show("write", paths)

    def hide(self, paths: Iterable[Path]) -> None:
        for real in (Path(os.path.realpath(path)) for path in paths):
            if os.access(real, os.F_OK) and real != real.parent:
                self._mounts[real] = _Mount("hide", real)

    def replace(self, path: Path, scratch: Path) -> None:
        scratch.mkdir(parents=True, exist_ok=True)
        self._mounts[self._follow(path)] = _Mount("scratch", scratch)

    def prepare(self) -> list[str]:
        """Make room in the scratch folders, and return the arguments."""
        made: dict[tuple[str, ...], _Mount] = {}
        arguments: list[str] = []
        for path, mount in sorted(self._mounts.items(), key=lambda item: item[0].parts):
            above = (path.parts[:depth] for depth in range(len(path.parts) - 1, 0, -1))
            holder = next((parts for parts in above if parts in made), None)
            if _is_needless(mount, made[holder] if holder else None):
                continue
            if holder and made[holder].kind == "scratch":
                _clear_way(made[holder].source, Path(*path.parts[len(holder) :]))
            made[path.parts] = mount
            arguments += _spell(path, mount)
        return arguments

    def _show(self, kind: Literal["read", "write"], paths: Iterable[Path]) -> None:
        for path in paths:
            if path.is_absolute() and os.access(path, os.F_OK):
                real = self._follow(path)
                self._mounts[real] = _Mount(kind, real)

    def _follow(self, path: Path) -> Path:
        """The real path. Each link on the way is made again inside, since programs find their files through them."""
        real, left, hops = Path("/"), list(path.parts), 0
        while left:
            part = left.pop(0)
            step = real.parent if part == ".." else real / part
            if hops < _MAX_HOPS and os.path.islink(step):  # noqa: PTH114 (Path's raises where it may not look)
                target, hops = step.readlink(), hops + 1
                self._mounts[step] = _Mount("link", target)
                left[:0] = target.parts
            else:
                real = step
        return real


def _is_needless(mount: _Mount, holder: _Mount | None) -> bool:
    shown = holder is not None and holder.kind in ("read", "write")
    if mount.kind == "hide":
        return not shown
    if mount.kind == "link":
        return shown
    return holder is not None and mount.kind == holder.kind == "read"


def _spell(path: Path, mount: _Mount) -> list[str]:
    if mount.kind == "hide":
        return ["--tmpfs", str(path)] if path.is_dir() else ["--ro-bind", os.devnull, str(path)]
    option = {"read": "--ro-bind", "link": "--symlink"}.get(mount.kind, "--bind")
    return [option, str(mount.source), str(path)]


def _clear_way(scratch: Path, inner: Path) -> None:
    """bwrap makes its mount points while it still sees the host, so it must meet no link that an earlier job left."""
    for part in inner.parts:
        scratch /= part
        if scratch.is_symlink() or not scratch.is_dir():
            scratch.unlink(missing_ok=True)
            return
