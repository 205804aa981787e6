"""Finds and repairs URLs that lead to no file on the repository's own default branch, and guards their fixes."""

import os
import re
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple
from urllib.parse import quote, unquote

from msgspec import Struct

from fleet.files import printable
from lenses.dead_path.classes import DEAD, DOUBTFUL
from lenses.dead_path.exempt import is_placeholder
from lenses.dead_path.intended import IntendedPaths, MissingPath
from lenses.dead_path.own_repository import OwnRepository
from lenses.dead_path.paths import resolve
from lenses.model import Edit, EditRepair, Finding
from lenses.view import CommitView

# From the `://`, since a pattern that starts with literal text is found much faster.
_FILE_URL = re.compile(
    rb"://(?:raw\.githubusercontent\.com/(?P<raw>[\w.-]+/[\w.-]+)"
    rb"|(?P<repository>[\w.-]+(?:/[\w.-]+){2,5}?)(?:/-)?/(?:blob|tree|raw|src/branch|raw/branch))"
    rb"(?:/refs/heads)?/(?P<branch>[\w.-]+)/(?P<path>[^\s<>\"'`()\[\]#?|\\]{1,1000})(?P<rest>[#?][^\s<>\"'`()\[\]|]*)?"
)
_SCHEME = re.compile(rb"https?\Z")
_COMMENT = re.compile(rb"<!--.*?(?:-->|\Z)", re.DOTALL)
_SENTENCE_END = b".,;:!*_"


class FileUrl(Struct, frozen=True, array_like=True):
    """A URL of a file or folder on some forge. `start` and `end` are the bytes of its path."""

    written: str
    repository: str  # Its host, owner and name, in lower case.
    branch: str
    path: str
    line: int
    start: int
    end: int

    @property
    def target(self) -> str:
        return resolve("", unquote(self.path, errors="surrogateescape"))


class DeadUrl(NamedTuple):
    file: str
    uses: list[FileUrl]

    @property
    def missing(self) -> MissingPath:
        url = self.uses[0]
        is_folder = f"/tree/{url.branch}/" in url.written and "." not in url.path
        fragment = url.written.partition("#")[2]
        return MissingPath(self.file, "", url.target, fragment, kind="folder" if is_folder else "any")


def find_file_urls(data: bytes) -> list[FileUrl]:
    """Return the URLs of forges' files in a document, but for those in comments. A command's URL counts."""
    if b"<!--" in data:
        data = _COMMENT.sub(lambda comment: re.sub(rb"[^\n]", b" ", comment[0]), data)
    urls = []
    line = 1
    counted_up_to = 0
    for match in _FILE_URL.finditer(data):
        scheme = _SCHEME.search(data, max(match.start() - len("https"), 0), match.start())
        goes_on = data[match.end() : match.end() + 1] in (b"(", b"[", b"\\")
        if not scheme or goes_on:
            continue
        line += data.count(b"\n", counted_up_to, match.start())
        counted_up_to = match.start()
        path = match["path"] if match["rest"] else match["path"].rstrip(_SENTENCE_END)
        start = match.start("path")
        end = start + len(path)
        repository = match["repository"] or b"github.com/" + match["raw"]
        url = FileUrl(
            written=os.fsdecode(data[scheme.start() : end] + (match["rest"] or b"").rstrip(_SENTENCE_END)),
            repository=repository.decode().lower().removeprefix("www."),
            branch=match["branch"].decode(),
            path=os.fsdecode(path),
            line=line,
            start=start,
            end=end,
        )
        urls.append(url)
    return urls


def find_dead_urls(view: CommitView, urls_by_file: dict[str, list[FileUrl]]) -> list[DeadUrl]:
    """Return the URLs into this repository's default branch whose path the commit lacks."""
    own = OwnRepository(view)
    uses: dict[tuple[str, str], list[FileUrl]] = {}
    for file, urls in urls_by_file.items():
        for url in urls:
            if _is_absent(view, url) and own.has_address(url.repository) and own.is_scanned_branch(url.branch):
                uses.setdefault((file, url.written), []).append(url)
    return [DeadUrl(file, urls) for (file, _), urls in uses.items()]


def report(
    dead_urls: Sequence[DeadUrl], intended_paths: IntendedPaths, is_made: Callable[[str, str], bool]
) -> Iterator[Finding]:
    """Yield a finding for each URL. It is dead if git once tracked its path or it is an obvious slip.

    `is_made(file, url)` says whether the file has its URL from another, where it must be mended.
    """
    for dead in dead_urls:
        missing = dead.missing
        first = dead.uses[0]
        intended = intended_paths.find(missing)
        was_tracked = intended_paths.was_tracked(missing)
        is_known = was_tracked or (intended is not None and intended_paths.has_strong_evidence(missing))
        message = f"{missing.target} {'no longer exists' if was_tracked else 'does not exist'} on {first.branch}"
        repair = None
        if not is_known:
            message += ", but it may be an example"
        elif is_made(dead.file, first.written):
            is_known = False
            message += ", but this file is generated or copied, so the fault is in its source"
        elif intended:
            message += f"; the URL means {intended}"
            repair = _build_repair(dead.uses, intended)
        cls = DEAD if is_known else DOUBTFUL
        yield Finding(
            cls=cls, file=dead.file, line=first.line, subject=first.written, message=printable(message), repair=repair
        )


def is_url_finding(finding: Finding) -> bool:
    return [url.written for url in find_file_urls(os.fsencode(finding.subject))] == [finding.subject]


def _is_absent(view: CommitView, url: FileUrl) -> bool:
    if view.has(url.target) or is_placeholder(url.path):
        return False
    real_target = view.real(url.target)
    return real_target is not None and not view.has(real_target)


def _build_repair(uses: list[FileUrl], intended: str) -> EditRepair:
    first = uses[0]
    new_path = quote(os.fsencode(intended), safe="/@+") + ("/" if first.path.endswith("/") else "")
    edits = tuple(Edit(url.start, url.end, new_path.encode()) for url in uses)
    new_text = first.written.replace(f"/{first.branch}/{first.path}", f"/{first.branch}/{new_path}", 1)
    return EditRepair(intended, new_text, edits, prose=True)
