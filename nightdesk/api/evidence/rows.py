"""The short form of the evidence, for the rows of a sitting. It reads no file's content, no log and no trace."""

from collections import defaultdict
from collections.abc import Iterable

from msgspec import Struct
from msgspec.structs import replace

from fleet.home import Home
from gate.model.attempts import describe_tests
from gate.model.entry import Entry
from gate.model.entry_file import EntryFile
from gate.policy.merging import merges_whole
from gate.policy.sitting import Group, Item
from gate.storage.batch import Gate
from nightdesk.api.evidence import causes, story
from nightdesk.api.evidence.change import describe_size
from nightdesk.api.evidence.repository import Repositories, Repository
from nightdesk.api.evidence.work import find_work

MAX_COMPARED = 30  # rows of one screen whose work is read from git, at a process or a few for each

_FILES_NAMED = 8
_NOT_COMPARED = "Open it for its files, and to see whether its branch or the base has moved."


class RowSummary(Struct):
    """What a row adds to its item's `evidence`, which has the flags and the tests.

    `size` is such as "2 files, +3 -1". It, a review's `tests` and the `warnings` belong where
    they are seen before the row is opened.
    """

    size: str = ""
    tests: list[str] = []
    warnings: list[str] = []
    lines: list[str] = []


def summarize(home: Home, ids: Iterable[str]) -> dict[str, RowSummary]:
    """Return a summary for each of these entries that can be read. git is asked only about the first of them."""
    on_branch = defaultdict(list)
    with Gate(home).batch() as batch:
        entry_files = batch.all_readable(ids)
        for entry in batch.busy():
            if entry.review and merges_whole(entry.review):  # In a sitting, any other merges only if it is chosen.
                on_branch[entry.project, entry.review.branch].append(entry)
    repositories = Repositories(home)
    summaries = {}
    compared = 0
    for entry_file in entry_files:
        entry = entry_file.entry
        summary = RowSummary(tests=describe_tests(story.tests_of_review(entry_file)))
        summaries[entry.id] = summary
        if entry.needs:  # Its item has the question in place of the verdict.
            summary.lines += summary.tests
        if not (entry.review or entry.kept_work or entry.culprit or entry.reason == "reverted"):
            continue
        if compared < MAX_COMPARED:
            compared += 1
            sharing = on_branch[entry.project, entry.review.branch] if entry.review else []
            _add_changes(summary, repositories.of(entry.project), entry_file, sharing)
        elif entry.review:
            summary.warnings.append(_NOT_COMPARED)
    return summaries


def with_summaries(home: Home, groups: list[Group]) -> list[Group]:
    """Return the groups with each summary among its item's `evidence`: the warnings first, and the files last."""
    summaries = summarize(home, [item.id for group in groups for item in group.entries])

    def extended(item: Item) -> Item:
        summary = summaries.get(item.id, RowSummary())
        return replace(item, evidence=[*summary.warnings, *item.evidence, *summary.lines])

    return [replace(group, entries=list(map(extended, group.entries))) for group in groups]


def _add_changes(summary: RowSummary, repository: Repository, entry_file: EntryFile, on_branch: list[Entry]) -> None:
    entry = entry_file.entry
    commit = causes.find_blamed_commit(repository, entry)
    if commit and commit.change:
        summary.lines.append(f"{commit.heading}: {commit.id[:10]} “{commit.subject}” by {commit.author}, {commit.date}")
    work = find_work(repository, entry_file, on_branch)
    if not work:
        return
    summary.warnings = list(dict.fromkeys(filter(None, [*work.warnings, work.change.problem])))
    files = work.change.outline
    if files:
        summary.size = describe_size(files)
        summary.lines.append(f"{work.heading}: {summary.size}")
        summary.lines += [file.describe() for file in files[:_FILES_NAMED]]
    if files[_FILES_NAMED:]:
        summary.lines.append(f"The others: {describe_size(files[_FILES_NAMED:])}")
