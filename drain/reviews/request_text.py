"""A merge request's title and body, which the desk writes from what it recorded."""

from functools import partial
from pathlib import Path

import jinja2

from drain.reviews.commits.messages import conventional_line
from drain.reviews.commits.style import Convention, type_for
from drain.reviews.forge_escape import escape_line, escape_text
from drain.workspace.base import Base
from fleet.files import printable
from fleet.secrets.mask import Mask
from gate.model.attempts import describe_tests
from gate.model.entry_file import EntryFile
from gate.model.events import TestChanges
from gate.model.wording import and_more
from gate.verbs.verdicts import CHECK_WAS_RED

# GitHub takes 65,536 characters of body, and each forge 255 of title.
_BODY_CHARACTERS = 40_000
_TITLE_CHARACTERS = 120
_MOST_ENTRIES = 40
_QUOTES_PER_ENTRY = 4


def title(entry_files: list[EntryFile], mask: Mask, convention: Convention | None = None) -> str:
    """Return the request's title. Its prefix keeps a title such as `WIP: ...` from making the request a draft."""
    entry = entry_files[0].entry
    first = printable(mask.text(entry.title))
    others = and_more(len(entry_files) - 1)
    flagged = " (flagged)" if any(entry_file.entry.flags for entry_file in entry_files) else ""
    if convention:  # A squash makes it the subject of a commit.
        return conventional_line(convention, first, type_for(entry), f"{others}{flagged}")
    return f"nightdesk{flagged}: {escape_line(first, _TITLE_CHARACTERS)}{others}"


def body(base: Base, entry_files: list[EntryFile], mask: Mask) -> str:
    """Return the request's Markdown: any flags, what was found, what changed, and the evidence."""
    review = entry_files[0].entry.review
    assert review
    shown = entry_files[:_MOST_ENTRIES]
    longest_quote = _BODY_CHARACTERS // (_QUOTES_PER_ENTRY * len(shown) + 2)
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).with_name("templates")),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters["quoted"] = partial(_quote, longest=longest_quote, mask=mask)
    return environment.get_template("request.md.j2").render(
        entry_files=shown,
        others=len(entry_files) - len(shown),
        flags=list(dict.fromkeys(flag for entry_file in entry_files for flag in entry_file.entry.flags)),
        files=_changed_files(base, entry_files[0]),
        tests={entry_file.entry.id: describe_tests(_last_tests(entry_file)) for entry_file in shown},
        has_results={entry_file.entry.id for entry_file in shown if _last_tests(entry_file)},
        check_was_red=CHECK_WAS_RED in entry_files[0].body.evidence,
        review=review,
    )


def _changed_files(base: Base, entry_file: EntryFile) -> list[str]:
    """Return the branch's files, in the order of its try, which puts changed expectations first."""
    review = entry_file.entry.review
    assert review
    changed = base.mirror.changes(review.base, review.tip)
    listed = [path for attempt in entry_file.body.attempts[-1:] for path in attempt.files if path in changed]
    return list(dict.fromkeys([*listed, *changed]))


def _last_tests(entry_file: EntryFile) -> TestChanges | None:
    judged = [attempt for attempt in entry_file.body.attempts if attempt.outcome in ("verified", "fruitless")]
    return judged[-1].tests if judged else None


def _quote(text: str, longest: int, mask: Mask) -> str:
    """Return the text as an indented code block, which unlike a fenced one has no end that the text could spell."""
    text = mask.text(text)  # A secret that is escaped or cut can no longer be found.
    block = "\n".join(f"    {escape_text(printable(line))}" for line in text.strip().splitlines())
    if len(block) <= longest:
        return block
    return f"{block[:longest]}\n    [cut short]"
