"""Finds the globs in the config of actions/labeler, in its old layout and its new one."""

from collections.abc import Iterator

from lenses.dead_path.configs import globs
from lenses.dead_path.configs.mention import Mention
from lenses.dead_path.configs.source import ConfigSource, config_parser
from lenses.dead_path.configs.trees import load_yaml, walk_strings


@config_parser
def parse(source: ConfigSource) -> Iterator[Mention]:
    for keys, value in walk_strings(load_yaml(source)):
        # Labelers of issues use the same file name, for words and /regular expressions/.
        looks_like_path = not value.startswith("/") and ("/" in value or "." in value)
        if looks_like_path and _holds_globs(keys):
            yield from globs.glob_mentions(value, globs.MINIMATCH)


def _holds_globs(keys: tuple[str, ...]) -> bool:
    """Whether globs stand under these keys: directly under a label, or under `any`, `all` or a key for globs."""
    if not keys:
        return False
    return len(keys) == 1 or keys[-1] in ("any", "all") or "glob" in keys[-1]
