"""Keeping each ecosystem's index up to date with its source."""

import atexit
import hashlib
import os
import re
import shutil
import tempfile
import time
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import IO

import msgspec

from fleet import clock, files
from fleet.config.settings import Advisories
from lenses.advisory import index
from lenses.advisory.index import NoDatabase
from lenses.advisory.records import Advisory

OSV = "https://osv-vulnerabilities.storage.googleapis.com"
_REFRESH_S = 20 * 3600  # Under a day, or a night that starts a minute early would keep yesterday's.
_RETRY_S = 3600
_SILENCE_S = 30
_DOWNLOAD_S = 1800
_MAX_BYTES = 4 << 30


class Database:
    def __init__(self, settings: Advisories, cache_folder: Path | None, ecosystem: str) -> None:
        source = settings.source or os.environ.get("NIGHTDESK_OSV") or OSV
        self._is_url = "://" in source
        source = source.rstrip("/") if self._is_url else str(Path(source).expanduser().absolute())
        self._archive = f"{source}/{ecosystem}/all.zip"
        self._ecosystem = ecosystem
        self._max_age = settings.max_age
        key = hashlib.sha256(ascii((index.FORMAT, self._archive)).encode()).hexdigest()[:24]
        self._index = _folder(cache_folder) / f"{key}.index"

    def look_up(self, names: Iterable[str]) -> dict[str, list[Advisory]]:
        """Raises NoDatabase where the source is missing, empty, corrupt or old."""
        try:
            with files.locked(self._index.with_suffix(".lock")):
                if self._is_url:
                    self._follow_url()
                else:
                    self._follow_folder()
            return index.look_up(self._index, names)
        except (NoDatabase, OSError) as error:
            place = re.sub(r"://[^/]*@", "://", self._archive)
            cause = error.strerror if isinstance(error, OSError) else error
            raise NoDatabase(f"the advisory database {place} cannot be used: {cause}") from None

    def _follow_folder(self) -> None:
        status = Path(self._archive).stat()
        self._require_young(status.st_mtime)
        stamp = f"{status.st_mtime_ns} {status.st_ctime_ns} {status.st_size}"
        if index.stamp(self._index) != stamp:
            index.build(self._index, Path(self._archive), self._ecosystem, stamp)

    def _follow_url(self) -> None:
        """Where a download fails, the last copy serves until it is too old."""
        now, stamp = clock.now().timestamp(), index.stamp(self._index)
        if stamp and 0 <= now - float(stamp) < min(_REFRESH_S, clock.seconds(self._max_age)):
            return
        if failure := self._refresh(now):
            if not stamp:
                raise NoDatabase(failure)
            self._require_young(float(stamp), f", and a new one failed: {failure}")

    def _refresh(self, now: float) -> str | None:
        """Why there is no new copy. A failure is remembered, so that the next project does not wait for it too."""
        memo = self._index.with_suffix(".failed")
        if (failed := files.cached(memo, tuple[float, str])) and 0 <= now - failed[0] < _RETRY_S:
            return failed[1]
        try:
            with tempfile.TemporaryFile(dir=self._index.parent) as archive:
                _download(self._archive, archive)
                index.build(self._index, archive, self._ecosystem, str(now))
        except (NoDatabase, OSError) as error:
            files.replace(memo, msgspec.msgpack.encode((clock.now().timestamp(), str(error))))
            return str(error)
        return None

    def _require_young(self, made: float, more: str = "") -> None:
        if (age := clock.now().timestamp() - made) > clock.seconds(self._max_age):
            raise NoDatabase(f"it is {clock.spell(age).split()[0]} old, past max_age ({self._max_age}){more}")


def _download(url: str, into: IO[bytes]) -> None:
    import httpx

    deadline = time.monotonic() + _DOWNLOAD_S
    try:
        with httpx.stream("GET", url, timeout=_SILENCE_S, follow_redirects=True) as response:
            if not response.is_success:
                raise NoDatabase(f"the server answered {response.status_code}")
            for chunk in response.iter_bytes():
                into.write(chunk)
                if into.tell() > _MAX_BYTES or time.monotonic() > deadline:
                    raise NoDatabase("the download does not end")
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        raise NoDatabase(f"the download broke off: {str(error) or type(error).__name__}") from None


def _folder(cache_folder: Path | None) -> Path:
    if cache_folder:
        with suppress(OSError):
            (cache_folder / "advisories").mkdir(parents=True, exist_ok=True)
            return cache_folder / "advisories"
    return _scratch()


@cache
def _scratch() -> Path:
    """With no cache, the projects of one process still share a download."""
    folder = tempfile.mkdtemp(prefix="nightdesk-")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return Path(folder)
