"""Testing a lens of your own in one call, on a real repository."""

import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from fleet.config.settings import Project
from fleet.git.mirror import Blob, Mirror
from lenses.contract import apply_edits
from lenses.custom.validation import find_validated
from lenses.model import EditRepair, Finding, Skip
from lenses.target import Target
from lenses.view import CommitView

__all__ = ["Result", "run_lens"]


class Result(NamedTuple):
    """What a lens found. `repaired` holds the new content of each file that has a repair."""

    findings: list[Finding]
    skips: list[Skip]
    repaired: dict[str, bytes]


def run_lens(lens: object, cls: str, files: Mapping[str, str | bytes]) -> Result:
    """Commit `files` to a new repository, and run `lens`, whose class is `cls`, on that commit.

    What a night would turn into a skip is raised here: the lens's own exception, or what is wrong with its answer.
    """
    with tempfile.TemporaryDirectory() as folder:
        mirror = Mirror(Path(folder))
        commit = _commit_files(mirror, files)
        view = CommitView(Target(Project(path=folder, name="test"), mirror.git, commit))
        items = find_validated(lens, cls, view)
        findings = [item for item in items if isinstance(item, Finding)]
        skips = [item for item in items if isinstance(item, Skip)]
        repairs: dict[str, list[EditRepair]] = {}
        for finding in findings:
            if isinstance(finding.repair, EditRepair):
                repairs.setdefault(finding.file, []).append(finding.repair)
        repaired = {file: apply_edits(view.content(file), edits) for file, edits in repairs.items()}
    return Result(findings, skips, repaired)


def _commit_files(mirror: Mirror, files: Mapping[str, str | bytes]) -> str:
    """Create the repository, commit `files` to it, and return the commit's id."""
    mirror.git.run("init", "--quiet", "--bare", "--template=")
    start = mirror.commit_tree(mirror.git.text("mktree"), [], "Start")
    contents = {path: data.encode() if isinstance(data, str) else data for path, data in files.items()}
    blobs = {path: Blob("100644", mirror.write(data)) for path, data in contents.items()}
    return mirror.commit(start, blobs, "Add")
