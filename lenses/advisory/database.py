"""The advisory database: a local index for each ecosystem, kept up to date with OSV's archive or a copy of it."""

import atexit
import hashlib
import os
import re
import shutil
import tempfile
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from pathlib import Path

import msgspec

from fleet import clock, files
from fleet.config.settings import Advisories
from lenses.advisory import index
from lenses.advisory.download import Conditions, download
from lenses.advisory.index import NoDatabase
from lenses.advisory.records import Advisory

OSV = "https://osv-vulnerabilities.storage.googleapis.com"
_REFRESH_S = 20 * 3600  # Under a day, or a night that starts a minute early would keep yesterday's.
_RETRY_S = 3600  # How long a failed download is not tried again.


class _Download(msgspec.Struct):
    """What is known of the download from which the index with this `stamp` was built."""

    stamp: str
    confirmed_at: float
    """When the server last sent the archive, or said that it had not changed."""
    conditions: Conditions = {}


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
        last = self._last_download()
        refresh_after_s = min(_REFRESH_S, clock.seconds(self._max_age))
        if last and 0 <= now - last.confirmed_at < refresh_after_s:
            return
        failure = self._try_download(now, last)
        if not failure:
            return
        if not last:
            raise NoDatabase(failure)
        self._check_age(last.confirmed_at, suffix=f", and a new one failed: {failure}")

    def _last_download(self) -> _Download | None:
        """Return the record of the index's download. None if there is no index."""
        stamp = index.read_stamp(self._index)
        if not stamp:
            return None
        last = files.read_cached(self._index.with_suffix(".download"), _Download)
        return last if last and last.stamp == stamp else _Download(stamp, confirmed_at=float(stamp))

    def _refresh(self, now: float, last: _Download | None) -> _Download:
        """Download the archive and index it, unless the server says that it has not changed."""
        with tempfile.TemporaryFile(dir=self._index.parent) as archive:
            conditions = download(self._archive, archive, last.conditions if last else {})
            if last and conditions is None:
                return _Download(last.stamp, now, last.conditions)
            index.build(self._index, archive, self._ecosystem, str(now))
        return _Download(str(now), now, conditions or {})

    def _try_download(self, now: float, last: _Download | None) -> str | None:
        """Bring the index up to date. Return why that failed, or None.

        A failure is remembered for a while, so that the next project does not wait for it too.
        """
        failure_file = self._index.with_suffix(".failed")
        last_failure = files.read_cached(failure_file, tuple[float, str])
        if last_failure:
            failed_at, reason = last_failure
            if 0 <= now - failed_at < _RETRY_S:
                return reason
        try:
            refreshed = self._refresh(now, last)
            files.replace(self._index.with_suffix(".download"), msgspec.msgpack.encode(refreshed))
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
