"""Symlinks that lead nowhere. In git a symlink is a blob that holds its target, so it is repaired like any text."""

import os
from collections.abc import Iterator

from lenses.dead_path.configs.formats import Format
from lenses.dead_path.configs.mention import Mention, Proof
from lenses.dead_path.configs.place import Place
from lenses.dead_path.exempt import is_exempt
from lenses.view import View

SYMLINK = Format("symlinks", "", local=True)


def dangling(view: View) -> Iterator[Place]:
    files = [file for file, target in view.symlinks.items() if not view.has(target) and not is_exempt(file)]
    for file, data in view.read(files):
        if isinstance(data, bytes) and not data.startswith(b"/") and not view.patterns.ignored(file):
            path = os.fsdecode(data)
            yield Place(file, SYMLINK, Mention(path, path, 1, 0, Proof.KNOWN, vital=True, suspect=True))
