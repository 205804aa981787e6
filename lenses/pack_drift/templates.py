"""A Copier project against its template's tags."""

import os
import posixpath
import re
from collections.abc import Iterator
from contextlib import suppress

from packaging.version import InvalidVersion, Version

from fleet.errors import DeskError
from fleet.git.command import Git
from lenses.model import CommandRepair, Finding, Skip
from lenses.pack_drift import remotes
from lenses.pack_drift.answers import Answers
from lenses.pack_drift.classes import PACK_DRIFT
from lenses.readers.programs import find_program
from lenses.view import CommitView

_FORGES = {"gh:": "https://github.com/", "gl:": "https://gitlab.com/"}
_HOST = r"(\w[^\s/@]*@)?\w[\w.-]*"
_ADDRESS = re.compile(rf"(file://)?/[^\x00-\x1f]*|(https?|ssh|git)://{_HOST}(:\d+)?/\S*|{_HOST}:(?!//)[\w~/][^\s:]*")
_DESCRIBED = re.compile(r"-\d+-g[0-9a-f]+\Z")


def find(view: CommitView, generated: list[Answers]) -> Iterator[Finding | Skip]:
    for answers in generated:
        try:
            if finding := _judge(view, answers):
                yield finding
        except DeskError as error:
            yield Skip(PACK_DRIFT, str(error), answers.file)


def address(source: str) -> str:
    """What Copier would give git for a `_src_path`. A scanned repository wrote it, so only plain addresses pass."""
    url = source.removeprefix("git+")
    if forge := _FORGES.get(source[:3]):
        url = forge + source[3:].lstrip("/").removesuffix(".git") + ".git"
    elif source.startswith("~"):
        url = os.path.expanduser(source)  # noqa: PTH111 (Path's raises on ~nobody)
    if not url.isprintable() or not _ADDRESS.fullmatch(url):
        raise DeskError("its _src_path is neither an absolute path nor an http, git or ssh address")
    return url


def newest_tag(view: CommitView, url: str) -> str | None:
    """As Copier picks it: the highest that is a PEP 440 version and no pre-release."""

    def ask() -> list[str]:
        listed = Git(view.git.path).text("ls-remote", "--tags", "--refs", "--end-of-options", url)
        return [line.partition("\trefs/tags/")[2] for line in listed.splitlines()]

    try:
        tags = remotes.once(view.cache_folder, f"tags {url}", ask)
    except DeskError as error:
        raise DeskError(f"its template cannot be reached: {remotes.without_login(str(error))}") from None
    releases = {tag: version for tag in tags if (version := _version(tag)) and not version.is_prerelease}
    return max(releases, key=releases.__getitem__, default=None)


def _judge(view: CommitView, answers: Answers) -> Finding | None:
    if answers.problem:
        raise DeskError(answers.problem)
    url = address(answers.source)
    tag = newest_tag(view, url)
    if not tag or tag == answers.version:
        return None
    here = _version(_DESCRIBED.sub("", answers.version))
    if not here or re.fullmatch(r"[0-9]{7}|[0-9a-f]{9,}", answers.version):
        return _finding(answers, f"it was made from an untagged commit, and its template's newest tag is {tag}")
    if here >= Version(tag):
        return None
    message = f"it was made from {answers.version} of its template, whose newest tag is {tag}"
    if not (copier := find_program("copier")):
        return _finding(answers, f"{message}; copier was not found")
    folder, name = posixpath.split(answers.file)
    command = (str(copier), "update", "--defaults", "--skip-answered", f"--vcs-ref={tag}", f"--answers-file={name}")
    repair = CommandRepair(answers.file, f"copier update to {tag}", (command,), folder, ("SSH_AUTH_SOCK",))
    return _finding(answers, message, repair)


def _finding(answers: Answers, message: str, repair: CommandRepair | None = None) -> Finding:
    subject = f"template at {answers.version}"
    return Finding(
        cls=PACK_DRIFT,
        file=answers.file,
        line=0,
        subject=subject,
        message=message,
        repair=repair,
        report=not repair,
        locks=(),
    )


def _version(tag: str) -> Version | None:
    with suppress(InvalidVersion):
        return Version(tag)
    return None
