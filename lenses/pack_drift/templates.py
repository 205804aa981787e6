"""Comparing the version from which Copier made a project with the newest tag of its template."""

import os
import posixpath
import re
from collections.abc import Iterator

from packaging.version import InvalidVersion, Version

from fleet.errors import DeskError
from fleet.git.command import Git
from lenses.model import CommandRepair, Finding, Skip
from lenses.pack_drift import remotes
from lenses.pack_drift.answers import CopierAnswers
from lenses.pack_drift.classes import PACK_DRIFT
from lenses.readers.programs import find_program
from lenses.view import CommitView

_FORGE_SHORTCUTS = {"gh:": "https://github.com/", "gl:": "https://gitlab.com/"}
_HOST = r"(\w[^\s/@]*@)?\w[\w.-]*"
# An absolute path, a URL, or ssh's `host:path`.
_SAFE_ADDRESS = re.compile(
    rf"(file://)?/[^\x00-\x1f]*|(https?|ssh|git)://{_HOST}(:\d+)?/\S*|{_HOST}:(?!//)[\w~/][^\s:]*"
)
_DESCRIBE_SUFFIX = re.compile(r"-\d+-g[0-9a-f]+\Z")  # What `git describe` adds for a commit after a tag.
_COMMIT_ID = re.compile(r"[0-9]{7}|[0-9a-f]{9,}")  # An id of digits alone would also parse as a version.


def find(view: CommitView, answers_files: list[CopierAnswers]) -> Iterator[Finding | Skip]:
    for answers in answers_files:
        try:
            finding = _finding_if_behind(view, answers)
        except DeskError as error:
            yield Skip(PACK_DRIFT, str(error), answers.file)
            continue
        if finding:
            yield finding


def template_url(source: str) -> str:
    """Return the address that Copier would give git for a `_src_path`.

    A scanned repository wrote it, so anything but a plain address raises DeskError.
    """
    shortcut = source[:3]
    if shortcut in _FORGE_SHORTCUTS:
        repository = source.removeprefix(shortcut).lstrip("/").removesuffix(".git")
        url = f"{_FORGE_SHORTCUTS[shortcut]}{repository}.git"
    elif source.startswith("~"):
        url = os.path.expanduser(source)  # noqa: PTH111 (Path's raises on ~nobody)
    else:
        url = source.removeprefix("git+")
    if not url.isprintable() or not _SAFE_ADDRESS.fullmatch(url):
        raise DeskError("its _src_path is neither an absolute path nor an http, git or ssh address")
    return url


def newest_tag(view: CommitView, url: str) -> str | None:
    """Return the tag that Copier would pick: the highest that is a PEP 440 version and no pre-release."""

    def list_tags() -> list[str]:
        git = Git(view.git.path)
        listing = git.text("ls-remote", "--tags", "--refs", "--end-of-options", url, env=git.login(url))
        return [line.partition("\trefs/tags/")[2] for line in listing.splitlines()]

    try:
        tags = remotes.ask_once(view.cache_folder, f"tags {url}", list_tags)
    except DeskError as error:
        raise DeskError(f"its template cannot be reached: {remotes.without_login(str(error))}") from None
    releases = {}
    for tag in tags:
        version = _parse_version(tag)
        if version and not version.is_prerelease:
            releases[tag] = version
    return max(releases, key=lambda tag: releases[tag], default=None)


def _finding_if_behind(view: CommitView, answers: CopierAnswers) -> Finding | None:
    """Return a finding if the template has a newer tag. Raises DeskError if that cannot be told."""
    if answers.problem:
        raise DeskError(answers.problem)
    tag = newest_tag(view, template_url(answers.source))
    if not tag or tag == answers.version:
        return None
    current = _parse_version(_DESCRIBE_SUFFIX.sub("", answers.version))
    if not current or _COMMIT_ID.fullmatch(answers.version):
        return _finding(answers, f"it was made from an untagged commit, and its template's newest tag is {tag}")
    if current >= Version(tag):
        return None
    message = f"it was made from {answers.version} of its template, whose newest tag is {tag}"
    copier = find_program("copier")
    if not copier:
        return _finding(answers, f"{message}; copier was not found")
    folder, name = posixpath.split(answers.file)
    command = (str(copier), "update", "--defaults", "--skip-answered", f"--vcs-ref={tag}", f"--answers-file={name}")
    repair = CommandRepair(answers.file, f"copier update to {tag}", (command,), folder=folder, env=("SSH_AUTH_SOCK",))
    return _finding(answers, message, repair)


def _finding(answers: CopierAnswers, message: str, repair: CommandRepair | None = None) -> Finding:
    return Finding(
        cls=PACK_DRIFT,
        file=answers.file,
        line=0,
        subject=f"template at {answers.version}",
        message=message,
        repair=repair,
        report=not repair,
        locks=(),  # An update may change any file.
    )


def _parse_version(tag: str) -> Version | None:
    try:
        return Version(tag)
    except InvalidVersion:
        return None
