"""Asking a pack's or a template's remote only once in a run, however many projects and commits need the reply."""

import hashlib
import os
import re
from collections.abc import Callable
from pathlib import Path

from msgspec import Struct, msgpack

from fleet import clock, files
from fleet.errors import DeskError
from fleet.git.mirror import Mirror
from fleet.home import Home

_PROCESS_TOKEN = os.urandom(8).hex()


class _RemoteReply(Struct):
    """What a remote said, or how asking failed. It holds only for the run named in `run`."""

    run: str
    lines: list[str] = []
    failure: str | None = None


def ask_once(cache_folder: Path | None, key: str, ask: Callable[[], list[str]]) -> list[str]:
    """Return `ask()`, or what it returned for `key` earlier in this run.

    A DeskError is remembered and raised again too, since the failure may have been slow.
    """
    if cache_folder is None:
        return ask()
    path = cache_folder / "packs" / _file_name(key)
    path.parent.mkdir(parents=True, exist_ok=True)
    with files.locked(path.with_suffix(".lock")):
        run = _run_id()
        reply = files.read_cached(path, _RemoteReply)
        if not reply or reply.run != run:
            try:
                reply = _RemoteReply(run, [files.printable(line) for line in ask()])
            except DeskError as error:
                reply = _RemoteReply(run, failure=files.printable(without_login(str(error))))
            files.replace(path, msgpack.encode(reply))
    if reply.failure:
        raise DeskError(reply.failure)
    return reply.lines


def fetch_once(cache_folder: Path | None, url: str, *refspecs: str) -> tuple[Mirror, str]:
    """Fetch a remote's branches and `refspecs` into the cache. Return the mirror and the default branch's name."""
    if cache_folder is None:
        raise DeskError("there is no cache folder to fetch it into")
    key = " ".join(("fetch", url, *refspecs))

    def fetch() -> list[str]:
        mirror, default_branch = Mirror.fetching(Home(cache_folder / "packs"), _file_name(key), url)
        for refspec in refspecs:
            mirror.fetch(url, refspec)
        return [str(mirror.path.relative_to(cache_folder)), default_branch or ""]

    folder, default_branch = ask_once(cache_folder, key, fetch)
    return Mirror(cache_folder / folder), default_branch


def without_login(text: str) -> str:
    """Remove the user name and password from every URL in `text`."""
    return re.sub(r"(?<=://)[^/\s]*@", "", text)


def _file_name(key: str) -> str:
    return hashlib.sha256(os.fsencode(key)).hexdigest()[:32]


def _run_id() -> str:
    """Return a name for this process and this night, so that a process that lives for days asks again each night."""
    return f"{_PROCESS_TOKEN} {clock.night_of(clock.now())}"
