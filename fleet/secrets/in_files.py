"""Finding the credentials in the files and folders that a program may read, with a bound on the work."""

import os
import re
import stat
import time
from collections import deque
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from functools import lru_cache
from itertools import islice
from pathlib import Path

from fleet.secrets.extract import in_file, in_variables
from fleet.secrets.values import Secret

MAX_FILE_BYTES = 1 << 20
# For each folder that the config names:
MAX_NAMES = 20_000
MAX_FILES = 500
MAX_FOLDER_BYTES = 2 << 20

_LISTING_LASTS_S = 60
_LIKELY = re.compile(
    r"^\.?(npmrc|yarnrc|netrc|pypirc|pgpass|env|pip\.|id_|auth\.|settings\.xml|config(\.\w+)?$)|\.(env|pem|key|p8)$"
    r"|credential|secret|token|passw",
    re.IGNORECASE,
)
_SETTINGS = re.compile(
    r"^\.?[^.]+$|^\.env|\.(json|toml|ya?ml|ini|cfg|cnf|conf|config|properties|xml|txt|tfvars|tfrc|env|pem|key|p8"
    r"|credentials?|secrets?|token|password)$",
    re.IGNORECASE,
)
_PASSED_OVER = {".git", "node_modules", "site-packages", "__pycache__"}


def in_grants(variables: Mapping[str, str], reads: Iterable[str], writes: Iterable[str] = ()) -> list[Secret]:
    """Return the credentials of a program that is given these variables and paths.

    That includes a file which a variable points to, as GOOGLE_APPLICATION_CREDENTIALS does. A folder to
    write is a cache, full of other people's files, so only its top level is read.
    """
    pointed_to = [value for value in variables.values() if value.startswith("/") and os.path.isfile(value)]  # noqa: PTH113 (Path's can raise)
    return in_variables(variables) + in_paths([*reads, *pointed_to]) + in_paths(writes, deep=False)


def in_paths(paths: Iterable[str | Path], *, deep: bool = True) -> list[Secret]:
    """Return the credentials in these files, and in the settings files of these folders. Missing ones have none."""
    found: list[Secret] = []
    for path in dict.fromkeys(map(Path, paths)):
        with suppress(OSError):
            period = int(time.monotonic() // _LISTING_LASTS_S)
            files = _settings_files(path, deep, path.stat().st_mtime_ns, period) if path.is_dir() else [path]
            for file in files:
                found += in_one_file(file, f"a credential from {file.name}")
    return found


def in_one_file(path: Path, label: str) -> list[Secret]:
    """Return the credentials in a regular file. It is read again only once it has changed."""
    try:
        status = path.stat()
        if not stat.S_ISREG(status.st_mode):
            return []
        return _read(path, label, (status.st_ino, status.st_ctime_ns, status.st_size))
    except OSError:
        return []


@lru_cache(maxsize=4096)
def _read(path: Path, label: str, _version: tuple[int, int, int]) -> list[Secret]:
    with path.open("rb") as file:
        data = file.read(MAX_FILE_BYTES)
    if b"\0" in data:
        return []
    return in_file(path.name, data.decode("utf-8-sig", errors="surrogateescape"), label)


@lru_cache(maxsize=512)
def _settings_files(folder: Path, deep: bool, _changed: int, _period: int) -> list[Path]:
    """Return the files of a folder that are worth reading: the likeliest first, and then the least deep."""
    likely = []
    possible = []
    for entry in islice(_walk(folder, deep), MAX_NAMES):
        if not _SETTINGS.search(entry.name):
            continue
        if _LIKELY.search(entry.name):
            likely.append(entry)
        else:
            possible.append(entry)
    chosen: list[Path] = []
    bytes_left = MAX_FOLDER_BYTES
    for entry in likely + possible:
        if len(chosen) == MAX_FILES:
            break
        with suppress(OSError):
            size = entry.stat().st_size
            if entry.is_file() and size <= bytes_left // 2:
                chosen.append(Path(entry))
                bytes_left -= size
    return chosen


def _walk(folder: Path, deep: bool) -> Iterator[os.DirEntry[str]]:
    """Yield what is under a folder, level by level. Links to folders are not followed."""
    waiting = deque([str(folder)])
    while waiting:
        with suppress(OSError), os.scandir(waiting.popleft()) as entries:
            for entry in entries:
                if deep and entry.is_dir(follow_symlinks=False) and entry.name not in _PASSED_OVER:
                    waiting.append(entry.path)
                yield entry
