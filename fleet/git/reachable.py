"""The git objects that a checkout is shown: those that its own commit reaches, and no others.

Packing a long history takes seconds, so the cache keeps the last checkout's objects for each repository, as layers.
A layer is a pack of what its commit adds to the layer before it. A new checkout takes the layers that are in its
history, as hard links, and packs only the rest. The other layers leave the cache, and purged history with them.
"""

import hashlib
import os
import shutil
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import msgspec

from fleet import files
from fleet.disk import remove_tree
from fleet.git.command import Git, decode_output, wait_for_git

_MOST_LAYERS = 16
_FIRST_LAYER_BACK = 100  # commits; so an amended or a somewhat older commit still finds most of its history packed
_INCOMPLETE_LASTS_S = 3600  # A partial clone may have fetched more since.
_UNUSED_LASTS_S = 14 * 24 * 3600
_LISTING = "layers"


class _Layer(msgspec.Struct):
    """The size of each file of a pack, by its name. `expires` is set if the repository lacked some of its objects."""

    commit: str
    sizes: dict[str, int]
    expires: float | None


class _Listing(msgspec.Struct):
    """A repository's layers, oldest first. They hold only while its history ends where `shallow` says."""

    shallow: bytes
    layers: list[_Layer]


def store_of(cache: Path, git_dir: Path) -> Path:
    """Return the folder of the cache that holds a repository's layers."""
    digest = hashlib.sha256(os.fsencode(git_dir.resolve())).hexdigest()
    return cache / "objects" / digest[:32]


def clear_unused(cache: Path) -> None:
    """Remove the layers of each repository that has had no checkout for two weeks."""
    for store in cache.glob("objects/*/"):
        with suppress(OSError), files.locked(store.with_suffix(".lock"), wait=False):
            if time.time() - store.stat().st_mtime > _UNUSED_LASTS_S:
                remove_tree(store)


def gather(checkout: Path, commit: str, objects: Path, store: Path | None) -> None:
    """Make `objects` an object folder with all that `commit` reaches. Without a `store`, it is packed anew.

    `checkout` is a new repository that can read those objects, and in which nothing has run. It has no replacements
    and no grafts, which could lead to other history.
    """
    packs = _Packs(checkout, objects / "pack")
    if store is None:
        packs.add(commit)
        return
    shallow_file = checkout / ".git" / "shallow"
    shallow = shallow_file.read_bytes() if shallow_file.exists() else b""
    store.mkdir(parents=True, exist_ok=True)
    with files.locked(store.with_suffix(".lock")):
        listing = files.read_cached(store / _LISTING, _Listing)
        if listing and listing.shallow == shallow:
            packs.take(store, packs.in_history(commit, listing.layers))
        packs.extend_to(commit)
        with suppress(OSError):  # The checkout is whole, even if the cache was deleted meanwhile.
            _save(store, _Listing(shallow, packs.layers), packs.folder)


class _Packs:
    """The folder of packs that one checkout is shown, and the `layers` that it holds so far."""

    def __init__(self, checkout: Path, folder: Path) -> None:
        folder.mkdir(parents=True)
        self.folder = folder
        self.layers: list[_Layer] = []
        self._git = Git(checkout, isolated=True)

    def in_history(self, commit: str, layers: list[_Layer]) -> list[_Layer]:
        """Return the layers that `commit` reaches. If there is no room for one more, that is only the first."""
        commits = [layer.commit for layer in layers]
        if commit in commits:
            return layers[: commits.index(commit) + 1]
        for count in range(len(layers), 0, -1):
            # git exits 128 for a commit that has been pruned.
            answer = self._git.run("merge-base", "--is-ancestor", commits[count - 1], commit, ok=(0, 1, 128))
            if answer.returncode == 0:
                return layers[: count if count < _MOST_LAYERS else 1]
        return []

    def take(self, store: Path, layers: list[_Layer]) -> None:
        """Take layers from the store, up to the first that has expired, is missing, or is cut short."""
        for layer in layers:
            if layer.expires and time.time() > layer.expires:
                return
            try:
                if any((store / name).stat().st_size != size for name, size in layer.sizes.items()):
                    return
                for name in layer.sizes:
                    link_or_copy(store / name, self.folder / name)
            except FileNotFoundError:
                return
            self.layers.append(layer)

    def extend_to(self, commit: str) -> None:
        """Pack what the layers lack of `commit`."""
        if not self.layers:
            earlier = self._git.commit(f"{commit}~{_FIRST_LAYER_BACK}")
            self.add(earlier or commit)
        if self.layers[-1].commit != commit:
            self.add(commit)

    def add(self, commit: str) -> None:
        """Pack what `commit` adds to the last layer."""
        known = [f"^{layer.commit}" for layer in self.layers[-1:]]
        name, is_complete = pack(self._git, [commit, *known], self.folder)
        sizes = {path.name: path.stat().st_size for path in self.folder.glob(f"pack-{name}.*")}
        self.layers.append(_Layer(commit, sizes, None if is_complete else time.time() + _INCOMPLETE_LASTS_S))


def pack(git: Git, revisions: Iterable[str], folder: Path) -> tuple[str, bool]:
    """Pack the objects of `revisions` into `folder`. Returns the pack's name, and whether none was missing.

    `pack-objects --revs` would stop at a tree that a partial clone lacks, so `rev-list` names the objects. Stored
    deltas are reused, and no new ones are sought.
    """
    listing = ("rev-list", "--objects", "--no-object-names", "--missing=print", "--stdin")
    packing = ("pack-objects", "--quiet", "--window=0", "--delta-base-offset", str(folder.absolute() / "pack"))
    is_complete = True
    with git.start(*listing) as lister, git.start(*packing) as packer:
        assert lister.stdin and lister.stdout and packer.stdin
        with suppress(BrokenPipeError), lister.stdin:  # git reads all of it before it prints anything.
            lister.stdin.write("".join(f"{revision}\n" for revision in revisions).encode())
        lister.stdin = None
        with suppress(BrokenPipeError):  # The packer's own error says why.
            for line in lister.stdout:
                if line.startswith(b"?"):
                    is_complete = False
                else:
                    packer.stdin.write(line)
        packed = wait_for_git(packer, packing, stdin=b"")
        wait_for_git(lister, listing, stdin=b"")
    return decode_output(packed.stdout), is_complete


def _save(store: Path, listing: _Listing, packs: Path) -> None:
    """Make the store hold these layers and nothing else. Checkouts that use other layers have links of their own."""
    names = {name for layer in listing.layers for name in layer.sizes}
    for path in store.iterdir():
        if path.name not in names or path.stat().st_size != (packs / path.name).stat().st_size:
            path.unlink()
    for name in names:
        if not (store / name).exists():
            link_or_copy(packs / name, store / name)
    files.replace(store / _LISTING, msgspec.msgpack.encode(listing))


def link_or_copy(source: Path, target: Path) -> None:
    try:
        target.hardlink_to(source)
    except OSError:  # The cache may be on another disk.
        shutil.copyfile(source, target)
