"""The advisory database: a local index for each ecosystem, kept up to date with OSV's archive or a copy of it."""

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
_RETRY_S = 3600  # How long a failed download is not tried again.
_READ_TIMEOUT_S = 30
_DOWNLOAD_TIMEOUT_S = 1800
_MAX_DOWNLOAD_BYTES = 4 << 30


class AdvisoryDatabase:
    """The advisories of one ecosystem. Their source is a URL or a folder that holds `ECOSYSTEM/all.zip`."""

    def __init__(self, settings: Advisories, cache_folder: Path | None, ecosystem: str) -> None:
        source = settings.source or os.environ.get("NIGHTDESK_OSV") or OSV
        self._is_url = "://" in source
        source = source.rstrip("/") if self._is_url else str(Path(source).expanduser().absolute())
        self._archive = f"{source}/{ecosystem}/all.zip"
        self._ecosystem = ecosystem
        self._max_age = settings.max_age
        key = hashlib.sha256(ascii((index.FORMAT_VERSION, self._archive)).encode()).hexdigest()[:24]
        self._index = _index_folder(cache_folder) / f"{key}.index"

    def look_up(self, names: Iterable[str]) -> dict[str, list[Advisory]]:
        """Return the advisories of these packages. Raises NoDatabase if the source is missing, empty, bad or old."""
        try:
            with files.locked(self._index.with_suffix(".lock")):
                if self._is_url:
                    self._update_from_url()
                else:
                    self._update_from_folder()
            return index.look_up(self._index, names)
        except (NoDatabase, OSError) as error:
            without_login = re.sub(r"://[^/]*@", "://", self._archive)
            cause = error.strerror if isinstance(error, OSError) else error
            raise NoDatabase(f"the advisory database {without_login} cannot be used: {cause}") from None

    def _update_from_folder(self) -> None:
        """Rebuild the index if the archive has changed."""
        status = Path(self._archive).stat()
        self._check_age(status.st_mtime)
        stamp = f"{status.st_mtime_ns} {status.st_ctime_ns} {status.st_size}"
        if index.read_stamp(self._index) != stamp:
            index.build(self._index, Path(self._archive), self._ecosystem, stamp)

    def _update_from_url(self) -> None:
        """Download the archive if the index is due. If that fails, the last copy serves until it is too old."""
        now = clock.now().timestamp()
        downloaded_at = index.read_stamp(self._index)
        refresh_after_s = min(_REFRESH_S, clock.seconds(self._max_age))
        if downloaded_at and 0 <= now - float(downloaded_at) < refresh_after_s:
            return
        failure = self._try_download(now)
        if not failure:
            return
        if not downloaded_at:
            raise NoDatabase(failure)
        self._check_age(float(downloaded_at), suffix=f", and a new one failed: {failure}")

    def _try_download(self, now: float) -> str | None:
        """Download the archive and index it. Return why that failed, or None.

        A failure is remembered for a while, so that the next project does not wait for it too.
        """
        failure_file = self._index.with_suffix(".failed")
        last_failure = files.read_cached(failure_file, tuple[float, str])
        if last_failure:
            failed_at, reason = last_failure
            if 0 <= now - failed_at < _RETRY_S:
                return reason
        try:
            with tempfile.TemporaryFile(dir=self._index.parent) as archive:
                _download(self._archive, archive)
                index.build(self._index, archive, self._ecosystem, str(now))
        except (NoDatabase, OSError) as error:
            files.replace(failure_file, msgspec.msgpack.encode((clock.now().timestamp(), str(error))))
            return str(error)
        return None

    def _check_age(self, made_at: float, suffix: str = "") -> None:
        """Raise NoDatabase if a copy made at this time is older than `max_age`. `suffix` ends the message."""
        age_s = clock.now().timestamp() - made_at
        if age_s > clock.seconds(self._max_age):
            rough_age = clock.format_duration(age_s).split()[0]
            raise NoDatabase(f"it is {rough_age} old, past max_age ({self._max_age}){suffix}")


def _download(url: str, into: IO[bytes]) -> None:
    import httpx  # Slow to import, and needed once a day at most.

    from fleet.tls import ssl_context

    deadline = time.monotonic() + _DOWNLOAD_TIMEOUT_S
    try:
        with httpx.stream("GET", url, timeout=_READ_TIMEOUT_S, follow_redirects=True, verify=ssl_context()) as response:
            if not response.is_success:
                raise NoDatabase(f"the server answered {response.status_code}")
            for chunk in response.iter_bytes():
                into.write(chunk)
                if into.tell() > _MAX_DOWNLOAD_BYTES or time.monotonic() > deadline:
                    raise NoDatabase("the download does not end")
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        raise NoDatabase(f"the download broke off: {str(error) or type(error).__name__}") from None


def _index_folder(cache_folder: Path | None) -> Path:
    if cache_folder:
        with suppress(OSError):
            (cache_folder / "advisories").mkdir(parents=True, exist_ok=True)
            return cache_folder / "advisories"
    return _temporary_folder()


@cache
def _temporary_folder() -> Path:
    """Return a folder that lasts as long as this process, so that with no cache its projects still share a download."""
    folder = tempfile.mkdtemp(prefix="nightdesk-")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return Path(folder)
