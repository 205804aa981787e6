"""Paths that are not document links: in agent instructions, CI configs, manifests and symlinks."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from lenses.model import Finding, Skip

if TYPE_CHECKING:
    from lenses.view import CommitView


def find(view: "CommitView") -> Iterable[Finding | Skip]:
    from lenses.dead_path.configs import findings

    return findings.find(view)


def owns(view: "CommitView", finding: Finding) -> bool:
    """Whether a finding is one of these. In an instruction file it may also be a document's link."""
    from lenses.dead_path.configs.formats import format_of

    if finding.file in view.symlinks:
        return True
    each = format_of(finding.file)
    if each is None or not each.prose:
        return each is not None
    mentions = each.parse(view.content(finding.file)).found
    return any((mention.written, mention.line) == (finding.subject, finding.line) for mention in mentions)


def cheat(before: "CommitView", after: "CommitView", gone: Sequence[Finding]) -> str | None:
    from lenses.dead_path.configs import cheats

    return cheats.cheat(before, after, gone)
