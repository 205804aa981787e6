"""Copier's answers files: which template made a project, and at which version."""

import re

from msgspec import Struct

from fleet.errors import DeskError
from lenses.readers.vendored import SAMPLES
from lenses.view import CommitView

_NAME = re.compile(r"(^|/)\.copier-answers[^/]*\.ya?ml\Z")


class Answers(Struct, frozen=True):
    """`problem` says why the file cannot be understood."""

    file: str
    source: str = ""
    version: str = ""
    problem: str | None = None


def is_one(path: str) -> bool:
    return _NAME.search(path) is not None


def files_in(view: CommitView) -> list[Answers]:
    return view.remembered(_files, list[Answers])


def read(view: CommitView, file: str) -> Answers:
    from lenses.readers import plain_yaml

    try:
        said = plain_yaml.load(view.text(file), lambda node: node.value) or {}
    except DeskError as error:
        return Answers(file, problem=str(error))
    source, version = (said.get(key, "") if isinstance(said, dict) else None for key in ("_src_path", "_commit"))
    if not isinstance(source, str) or not isinstance(version, str):
        return Answers(file, problem="it is not an answers file that Copier wrote")
    return Answers(file, source, version)


def _files(view: CommitView) -> list[Answers]:
    found = (read(view, path) for path in view.files if is_one(path) and not SAMPLES.search(path))
    return [each for each in found if each.problem or (each.source and each.version)]
