"""The secrets among the system's settings, which a sandbox hides."""

import os
import stat
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

SETTINGS_FOLDER = Path("/etc")


def private_settings(granted: Sequence[Path]) -> Iterator[Path]:
    """Yield the paths in /etc that the owner may read but other users may not, apart from the `granted` ones.

    The owner's groups or root's rights open such files as a VPN's keys, and a sandboxed program has both.
    """
    real_grants = [Path(os.path.realpath(path)) for path in granted]
    for path in _closed_to_others(SETTINGS_FOLDER):
        is_usable = os.access(path, os.X_OK if path.is_dir() else os.R_OK)
        if is_usable and not any(path.is_relative_to(grant) for grant in real_grants):
            yield path


def _closed_to_others(folder: Path | str) -> Iterator[Path]:
    """Yield the outermost files and folders under `folder` that other users can neither read nor enter."""
    with suppress(OSError), os.scandir(folder) as entries:
        for entry in entries:
            if entry.is_symlink():
                continue
            with suppress(OSError):  # It may have gone meanwhile.
                is_open = entry.stat().st_mode & (stat.S_IXOTH if entry.is_dir() else stat.S_IROTH)
                if not is_open:
                    yield Path(entry.path)
                elif entry.is_dir():
                    yield from _closed_to_others(entry.path)
