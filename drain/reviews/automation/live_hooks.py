"""What git would start in the owner's clone: its hooks, and the commands in its config."""

import os
from pathlib import Path

from fleet.git.clone import Clone
from lenses.stale_gate.clone_hooks import CloneHooks, read_text
from lenses.stale_gate.declared import HOOKS
from lenses.view import MAX_SYMLINK_HOPS

AT_MERGE = ("post-merge", "post-index-change", "reference-transaction")  # those that a fast-forward runs
ALL_HOOKS = sorted({*HOOKS, *AT_MERGE, "sendemail-validate", "fsmonitor-watchman", "push-to-checkout"})

_COMMAND_KEYS = r"^(hook\..*\.command|filter\..*\.(clean|smudge|process))$"


class LiveHooks:
    """The hooks' folder that is in force in a clone, wherever it lies."""

    def __init__(self, clone: Clone) -> None:
        self._clone = clone
        self._roots = (clone.path, clone.path.resolve())
        self.folder = Path(os.path.normpath(CloneHooks(clone.path).active_folder))

    def files(self) -> list[Path]:
        """Return where each hook is or would be, with those that a dispatcher or husky's stub hands over to."""
        files = [self.folder / hook for hook in ALL_HOOKS]
        files += [part for hook in ALL_HOOKS for part in self.folder.glob(f"{hook}.d/*")]
        files += self.folder.glob("*.legacy")
        if self.folder.name == "_":
            files += [self.folder.parent / hook for hook in ALL_HOOKS]
        return files

    def scripts_at_merge(self) -> dict[str, str]:
        """Return the text of each hook that a fast-forward would run, by its name."""
        return {hook: read_text(self.folder / hook) for hook in AT_MERGE if os.access(self.folder / hook, os.X_OK)}

    def configured_commands(self) -> list[str]:
        """Return the filters and hooks that git's config gives as commands."""
        listing = self._clone.git.run("config", "-z", "--get-regexp", _COMMAND_KEYS, ok=(0, 1)).stdout
        return [setting.partition("\n")[2] for setting in os.fsdecode(listing).split("\0")[:-1]]

    def paths_in_tree(self, path: Path) -> list[str]:
        """Return, from the clone's root, those that lie in it of `path` and of the links' targets behind it."""
        hops = [path]
        for _ in range(MAX_SYMLINK_HOPS):
            path = Path(os.path.realpath(path.parent)) / path.name
            hops.append(path)
            if not os.path.islink(path):  # noqa: PTH114 (Path's raises on a name that is too long)
                break
            path = Path(os.path.normpath(path.parent / path.readlink()))
            hops.append(path)
        inside = {str(hop.relative_to(root)) for hop in hops for root in self._roots if hop.is_relative_to(root)}
        return sorted(inside)
