"""One call from files to what the lenses make of them."""

from fleet.config.settings import Project
from fleet.git.command import Git
from lenses.contract import apply_edits
from lenses.scan import scan
from lenses.target import Target

TEXT = "".join(f"Line {number} of a page long enough to be followed.\n" for number in range(12))


def target(path, revision="HEAD"):
    git = Git(path)
    return Target(Project(path=str(path)), git, git.commit(revision))


def look(repo, *commits, cache=None):
    for files in commits:
        repo.commit(files)
    return scan(target(repo.path), ["dead-path", "doubtful-path"], cache)


def classes(repo, *commits):
    """The class of each finding, and "skip" for each skip."""
    seen = look(repo, *commits)
    return [finding.cls for finding in seen.findings] + ["skip" for _ in seen.skips]


def repairs(repo, *commits):
    return [finding.repair and finding.repair.text for finding in look(repo, *commits).findings]


def repaired(repo, file, *commits):
    findings = look(repo, *commits).findings
    return apply_edits(repo.blob("HEAD", file), [finding.repair for finding in findings])


def object_file(repo, revision):
    oid = repo.git("rev-parse", revision)
    return repo.path / ".git/objects" / oid[:2] / oid[2:]
