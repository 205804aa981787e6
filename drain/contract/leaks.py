"""Searching a workspace's work for secrets."""

from collections.abc import Collection

from drain.workspace.workspace import DeskWorkspace
from fleet.git import leaks
from fleet.secrets.mask import mask_of


def find_leak(workspace: DeskWorkspace, _named: Collection[str], start: str, commit: str) -> str | None:
    mask = mask_of(workspace.context.home)
    return leaks.find_leak(workspace.mirror.git, mask, commit, [start, workspace.base.commit])
