"""Finds symlinks that lead nowhere. In git a symlink is a blob that holds its target, so it is repaired like text."""

import os
from collections.abc import Iterator

from lenses.dead_path.configs.formats import ConfigFormat
from lenses.dead_path.configs.mention import Mention, Mentions, Proof
from lenses.dead_path.exempt import is_exempt
from lenses.readers.blobs import Unreadable
from lenses.readers.limits import PastLimit, bounded
from lenses.view import CommitView, UnreadableFile

SYMLINK = ConfigFormat("symlinks", file_pattern="", relative_to_file=True)


def find_dangling(view: CommitView) -> Iterator[tuple[str, ConfigFormat, Mentions | Unreadable]]:
    """Yield each relative symlink whose target is not in the commit, as if it were a config with one mention."""
    files = [file for file, target in view.symlinks.items() if not view.has(target) and not is_exempt(file)]
    for file, data in view.read(files):
        if not isinstance(data, bytes) or data.startswith(b"/"):
            continue
        try:
            with bounded():
                is_ignored = view.patterns.ignored(file)
        except (UnreadableFile, PastLimit) as error:
            yield file, SYMLINK, Unreadable(str(error))
            continue
        if not is_ignored:
            path = os.fsdecode(data)
            mention = Mention(
                written=path,
                path=path,
                line=1,
                start=0,
                proof=Proof.TRACKED_OR_TYPO,
                required=True,
                doubt_if_unproven=True,
            )
            yield file, SYMLINK, Mentions((mention,))
