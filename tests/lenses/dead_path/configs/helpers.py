"""One call from commits to what is found in their config files."""

from lenses.contract import apply_edits
from lenses.dead_path.configs import findings
from lenses.model import Skip
from lenses.view import CommitView
from tests.lenses.helpers import target

CI = ".github/workflows/ci.yml"


def found(repo, *commits):
    for files in commits:
        repo.commit(files)
    return list(findings.find(CommitView(target(repo.path))))


def reported(repo, *commits):
    """The class and subject of each finding, and the file of each skip."""
    return [
        ("skip", each.file) if isinstance(each, Skip) else (each.cls, each.subject) for each in found(repo, *commits)
    ]


def repaired_text(repo, file, *commits):
    repairs = [finding.repair for finding in found(repo, *commits)]
    return apply_edits(repo.blob("HEAD", file), repairs).decode()


def job(*steps, checkout="uses: actions/checkout@v4"):
    return "on: push\njobs:\n  test:\n    steps:\n" + "".join(f"      - {step}\n" for step in (checkout, *steps))


def filters(*patterns):
    return "on:\n  push:\n    paths:\n" + "".join(f"      - '{pattern}'\n" for pattern in patterns)
