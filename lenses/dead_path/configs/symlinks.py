"""Symlinks that lead nowhere. In git a symlink is a blob that holds its target, so it is repaired like any text."""

import os
from collections.abc import Iterator

from lenses.dead_path.configs.formats import Format
from lenses.dead_path.configs.mention import Mention, Mentions, Proof
from lenses.dead_path.exempt import is_exempt
from lenses.readers.blobs import Unreadable
from lenses.readers.limits import PastLimit, bounded
from lenses.view import CommitView, UnreadableFile

SYMLINK = Format("symlinks", "", local=True)


def dangling(view: CommitView) -> Iterator[tuple[str, Format, Mentions | Unreadable]]:
    files = [file for file, target in view.symlinks.items() if not view.has(target) and not is_exempt(file)]
    for file, data in view.read(files):
        try:
            with bounded():
                path = os.fsdecode(data) if isinstance(data, bytes) else "/"
                if path.startswith("/") or view.patterns.ignored(file):
                    continue
            found: Mentions | Unreadable = Mentions((Mention(path, path, 1, 0, Proof.KNOWN, vital=True, suspect=True),))
        except (UnreadableFile, PastLimit) as error:
            found = Unreadable(str(error))
        yield file, SYMLINK, found
