"""What lies behind an entry: a red base with its first bad commit and its fix, or the commit that undid its work."""

import re

from msgspec import Struct

from brief.text import clip
from drain.watch import memory
from fleet.git.command import GitError
from fleet.home import Home
from gate.model.entry import Entry
from gate.model.entry_file import EntryFile
from gate.model.events import Break
from lenses.registry import RED_BASE
from nightdesk.api.evidence import story
from nightdesk.api.evidence.change import Change, Commits
from nightdesk.api.evidence.repository import Repository

_REVERTING_COMMIT = re.compile(r"\b([0-9a-f]{10}) took it out")  # as `endings.describe_revert` names it
_LONGEST_MESSAGE = 2000


class BlamedCommit(Struct):
    """A commit that caused the entry, or its question. With no `change`, git no longer has it, as `message` says."""

    heading: str
    id: str
    subject: str = ""
    author: str = ""
    date: str = ""
    message: str = ""
    change: Change | None = None


def find_covered_break(home: Home, repository: Repository, entry: Entry) -> Break | None:
    """Return the break of the base that this task's `verify` covers. It has no entry of its own."""
    is_watched = repository.project is not None and repository.project.is_watched
    if not (is_watched and entry.is_open and entry.verify) or entry.cls == RED_BASE:
        return None
    state = memory.recall(home, [entry.project])[entry.project]
    return next((found for found in state.breaks if found.entry == entry.id), None)


def find_fixes(entry: Entry, reviews: list[EntryFile]) -> list[Entry]:
    """Return those of the other `reviews` that were seen to turn one of the entry's failing tests green."""
    fixes = []
    for review in reviews:
        tests = story.tests_of_review(review)
        if tests and review.entry.id != entry.id and set(tests.fixed) & set(entry.tests):
            fixes.append(review.entry)
    return fixes


def find_blamed_commit(repository: Repository, entry: Entry, covered: Break | None = None) -> BlamedCommit | None:
    """Return the commit that undid the entry's merged work, or else the first bad commit of its red base."""
    reverting = _REVERTING_COMMIT.search(entry.why) if entry.reason == "reverted" else None
    if reverting:
        return _read_commit(repository, "The commit that undid it", reverting[1])
    culprit = covered.culprit if covered else entry.culprit
    return _read_commit(repository, "The first bad commit", culprit) if culprit else None


def _read_commit(repository: Repository, heading: str, id: str) -> BlamedCommit:
    lost = BlamedCommit(heading, id, message=repository.why_lost)
    if not repository.mirror:
        return lost
    options = ("--max-count=1", "--date=format-local:%Y-%m-%d %H:%M", "--format=%s%x00%an%x00%ad%x00%b")
    try:
        printed = repository.mirror.git.run("log", *options, "--end-of-options", id, "--").stdout
    except GitError:
        return lost
    subject, author, date, body = repository.mask(printed).decode(errors="replace").split("\0", 3)
    change = Change("commit", repository, Commits(f"{id}^", id))
    return BlamedCommit(heading, id, subject, author, date, clip(body.strip(), _LONGEST_MESSAGE), change)
