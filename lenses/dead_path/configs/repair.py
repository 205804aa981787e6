"""Builds the edit that points a config's dead path at the path that it meant, in the style in which it was written."""

import re
from collections.abc import Sequence
from posixpath import relpath

from lenses.dead_path.configs.config_path import ConfigPath
from lenses.dead_path.configs.mention import Mention
from lenses.model import Edit, EditRepair

_NEEDS_NO_QUOTING = re.compile(r"[\w.][\w./-]*")


def build_config_repair(config_paths: Sequence[ConfigPath], intended: str) -> EditRepair | None:
    """Return the edits that make each of these paths of one file name `intended`, or None if one of them cannot."""
    edits = []
    for config_path in config_paths:
        start = config_path.mention.start
        new = _new_spelling(config_path, intended)
        if start is None or new is None:
            return None
        old_bytes = _old_spelling(config_path.mention).encode(errors="surrogateescape")
        edits.append(Edit(start, start + len(old_bytes), new.encode()))
    first = config_paths[0]
    new_text = first.mention.written.replace(_old_spelling(first.mention), edits[0].new.decode(), 1)
    distinct_edits = tuple(dict.fromkeys(edits))
    return EditRepair(intended, new_text, distinct_edits, prose=first.format.prose)


def _old_spelling(mention: Mention) -> str:
    return mention.spelt or mention.path


def _new_spelling(config_path: ConfigPath, intended: str) -> str | None:
    """Return `intended` as this place in the file would write it, or None if it cannot be written there."""
    mention = config_path.mention
    old = mention.path
    new = relpath(f"/{intended}", f"/{config_path.start}")
    if not _NEEDS_NO_QUOTING.fullmatch(new) or new == ".":
        return None
    leaves_folder = new.startswith("../")
    may_leave_folder = old.startswith("../") or mention.required or config_path.format.prose
    if leaves_folder and not may_leave_folder:
        return None  # A package cannot take in what lies outside it.
    if mention.spelt:
        return new.replace(".", r"\.") if "\\" in mention.spelt else new
    # With no slash left in it, a shell would look for the script on its PATH.
    becomes_bare_command = mention.required and mention.kind == "file" and "/" in old and "/" not in new
    if becomes_bare_command or (old.startswith("./") and not leaves_folder):
        new = f"./{new}"
    if old.endswith("/"):
        new += "/"
    return new
