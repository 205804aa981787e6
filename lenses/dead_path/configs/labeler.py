"""The globs of actions/labeler, in its old layout and its new one."""

from collections.abc import Iterator

from lenses.dead_path.configs import globs
from lenses.dead_path.configs.mention import Mention
from lenses.dead_path.configs.source import Source, reader
from lenses.dead_path.configs.trees import from_yaml, leaves


@reader
def parse(source: Source) -> Iterator[Mention]:
    for keys, text in leaves(from_yaml(source)):
        globbed = len(keys) == 1 or (keys and (keys[-1] in ("any", "all") or "glob" in keys[-1]))
        # Labelers of issues use the same file name, for words and /regular expressions/.
        if globbed and not text.startswith("/") and ("/" in text or "." in text):
            yield from globs.glob(text, globs.MINIMATCH)
