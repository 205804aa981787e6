"""Reading Copier's answers files, which say which template made a project, and at which version."""

import re

from msgspec import Struct

from fleet.errors import DeskError
from lenses.readers.vendored import is_in_tests, is_sample, is_vendored
from lenses.view import CommitView

_ANSWERS_FILE = re.compile(r"(^|/)\.copier-answers[^/]*\.ya?ml\Z")
_NOT_COPIERS = "it is not an answers file that Copier wrote"


class CopierAnswers(Struct, frozen=True):
    """One answers file: its template's address and version, or the `problem` that keeps it from being read."""

    file: str
    source: str = ""
    version: str = ""
    problem: str | None = None


def is_answers_file(path: str) -> bool:
    return _ANSWERS_FILE.search(path) is not None


def answers_files_in(view: CommitView) -> list[CopierAnswers]:
    """Return the project's own answers files that name a template or cannot be read. Cached for the commit."""
    return view.remembered(_find_answers_files, list[CopierAnswers])


def read_answers(view: CommitView, file: str) -> CopierAnswers:
    """Parse one answers file. A failure is returned as its `problem`."""
    from lenses.readers import plain_yaml  # Slow to import, and most projects have no such file.

    try:
        document = plain_yaml.load(view.text(file), lambda node: node.value) or {}
    except DeskError as error:
        return CopierAnswers(file, problem=str(error))
    if not isinstance(document, dict):
        return CopierAnswers(file, problem=_NOT_COPIERS)
    source = document.get("_src_path", "")
    version = document.get("_commit", "")
    if not isinstance(source, str) or not isinstance(version, str):
        return CopierAnswers(file, problem=_NOT_COPIERS)
    return CopierAnswers(file, source, version)


def _find_answers_files(view: CommitView) -> list[CopierAnswers]:
    found = []
    for path in filter(is_answers_file, view.files):
        if is_vendored(path) or is_sample(path) or is_in_tests(path):
            continue
        answers = read_answers(view, path)
        if answers.problem or (answers.source and answers.version):
            found.append(answers)
    return found
