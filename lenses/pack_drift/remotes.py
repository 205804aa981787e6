"""Asking a remote once in a run, however many projects and commits need the answer."""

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

_PROCESS = os.urandom(8).hex()


class _Answer(Struct):
    run: str
    lines: list[str] = []
    failure: str | None = None


def once(cache: Path | None, key: str, ask: Callable[[], list[str]]) -> list[str]:
    """What `ask` said earlier in this run, or says now. A failure is remembered too, as it may have been slow."""
    if cache is None:
        return ask()
    path = cache / "packs" / _name(key)
    path.parent.mkdir(parents=True, exist_ok=True)
    with files.locked(path.with_suffix(".lock")):
        answer, run = files.cached(path, _Answer), _run()
        if not answer or answer.run != run:
            try:
                answer = _Answer(run, [files.printable(line) for line in ask()])
            except DeskError as error:
                answer = _Answer(run, failure=files.printable(without_login(str(error))))
            files.replace(path, msgpack.encode(answer))
    if answer.failure:
        raise DeskError(answer.failure)
    return answer.lines


def fetched(cache: Path | None, url: str, *refspecs: str) -> tuple[Mirror, str]:
    """The desk's copy of a remote's branches and of `refspecs`, and the name of its default branch."""
    if cache is None:
        raise DeskError("there is no cache folder to fetch it into")

    def fetch() -> list[str]:
        mirror, default = Mirror.fetching(Home(cache / "packs"), _name(key), url)
        for refspec in refspecs:
            mirror.fetch(url, refspec)
        return [str(mirror.path.relative_to(cache)), default or ""]

    key = " ".join(("fetch", url, *refspecs))
    folder, default = once(cache, key, fetch)
    return Mirror(cache / folder), default


def without_login(text: str) -> str:
    return re.sub(r"(?<=://)[^/\s]*@", "", text)


def _name(key: str) -> str:
    return hashlib.sha256(os.fsencode(key)).hexdigest()[:32]


def _run() -> str:
    """This process, tonight: one that lives for days asks again each night."""
    return f"{_PROCESS} {clock.night_of(clock.now())}"
