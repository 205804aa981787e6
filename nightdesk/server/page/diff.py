"""What a review's branch changes, from the desk's mirror as it stands."""

from typing import NamedTuple

from fleet.errors import DeskError
from fleet.git.command import Git
from fleet.git.mirror import Mirror
from fleet.home import Home
from gate.model.entry import Review

MAX_BYTES = 200_000
MAX_LINES = 3000

_KINDS = {"+": "added", "-": "removed", "@": "hunk"}


class Diff(NamedTuple):
    """Each line comes with its kind."""

    lines: list[tuple[str, str]]
    cut: bool


def of(home: Home, project: str, review: Review) -> Diff | None:
    """None if no mirror has the commits any more."""
    for git in (mirror.git for mirror in Mirror.existing(home, project)):
        if (base := git.commit(review.base)) and (tip := git.commit(review.tip)):
            return _read(git, base, tip)
    return None


def _read(git: Git, base: str, tip: str) -> Diff:
    with git.start("diff-tree", "-r", "-p", "-M", "--no-ext-diff", "--no-textconv", base, tip) as process:
        assert process.stdout
        data = process.stdout.read(MAX_BYTES + 1)
        if len(data) > MAX_BYTES:
            process.kill()
        elif (said := process.communicate()[1]) and process.returncode:
            raise DeskError(f"the diff cannot be read: {said.decode(errors='replace').strip()}")
    text = data[:MAX_BYTES].decode(errors="replace")
    lines = text.replace("\r\n", "\n").removesuffix("\n").split("\n")
    return Diff(_marked(lines[:MAX_LINES]), len(data) > MAX_BYTES or len(lines) > MAX_LINES)


def _marked(lines: list[str]) -> list[tuple[str, str]]:
    marked, in_header = [], False
    for line in lines:
        in_header = line.startswith("diff ") or (in_header and not line.startswith("@@"))
        if line.startswith("diff "):
            marked.append(("file", line.removeprefix("diff --git ")))
        elif not (in_header and line.startswith(("index ", "--- ", "+++ "))):
            marked.append(("hunk" if in_header else _KINDS.get(line[:1], "same"), line))
    return marked
