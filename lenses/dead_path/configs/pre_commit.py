"""Finds the paths in pre-commit's config: the scripts of local hooks, and literal paths in `files` and `exclude`."""

import re
from collections.abc import Iterator

from lenses.dead_path.configs import shell
from lenses.dead_path.configs.mention import Mention, Proof
from lenses.dead_path.configs.source import ConfigSource, LocatedString, config_parser, is_literal
from lenses.dead_path.configs.trees import load_yaml, strings_at, values_at

# The `entry` of such a hook is a message, a pattern, or a command inside a container.
_LANGUAGES_WITHOUT_LOCAL_COMMAND = ("fail", "pygrep", "docker", "docker_image")

# These three read a regular expression such as `(?x)^(docs/a\.md|src/.*)$`.
# What comes before its first alternative: `(?x)^(`.
_OPENING = re.compile(r"\s*(?:\(\?x\))?\s*(?P<anchor>\^)?\s*(?P<group>\((?:\?:)?(?!\?))?")
# Parentheses and bars. Escapes, classes and comments are matched only to step over them.
_STRUCTURE = re.compile(r"\\.|\[[^\]]*\]?|#.*|[()|]")
# One alternative: the literal `path` that it starts with, and the `tail` that is left.
_ALTERNATIVE = re.compile(r"(?:\s|#.*)*+(?P<anchor>\^)?(?P<path>(?:(?:[\w/@-]|\\[./-]|\.)(?![*+?{]))+)(?P<tail>\S*)")


@config_parser
def parse(source: ConfigSource) -> Iterator[Mention]:
    config = load_yaml(source)
    for regex in strings_at(config, "files|exclude") + strings_at(config, "repos.hooks.files|exclude"):
        yield from _regex_mentions(regex)
    for repo in values_at(config, "repos"):
        if strings_at(repo, "repo") == ["local"]:
            for hook in values_at(repo, "hooks"):
                yield from _hook_mentions(hook)


def _hook_mentions(hook: object) -> Iterator[Mention]:
    """Yield the files that a local hook's command needs."""
    language = "".join(strings_at(hook, "language"))
    if language in _LANGUAGES_WITHOUT_LOCAL_COMMAND:
        return
    for command in strings_at(hook, "entry"):
        for (path, index), is_script, kind, _ in shell.needs(command):
            proof = Proof.NONE if is_script else Proof.TRACKED_OR_TYPO
            yield command.mention(proof, index, path, kind=kind, required=True)


def _regex_mentions(regex: LocatedString) -> Iterator[Mention]:
    """Yield the literal path that each alternative of a regular expression starts with.

    The expression itself is never run: one that backtracks for ever would stop the scan.
    """
    opening = _OPENING.match(regex)
    assert opening  # The pattern matches the empty string.
    spans = list(_alternative_spans(regex, opening.end()))
    _, last_end = spans[-1]
    after_group = regex[last_end + 1 :].strip()
    if after_group.startswith(("?", "*", "{")):
        return  # The whole group is optional.
    group_ends_a_name = after_group in ("", "$") or after_group.startswith("/")
    for position, (start, end) in enumerate(spans):
        alternative = _ALTERNATIVE.match(regex, start, end)
        if not alternative:
            continue
        literal = alternative["path"]
        ends_in_whole_name = group_ends_a_name and alternative["tail"] in ("", "$")
        spelt = literal.rstrip("/") if ends_in_whole_name else literal.rpartition("/")[0]
        spelt = spelt.removesuffix("\\")
        path = spelt.replace("\\", "")
        if not is_literal(path):
            continue
        # Without a group, a leading `^` belongs to the first alternative alone.
        shares_anchor = bool(opening["anchor"]) and (bool(opening["group"]) or position == 0)
        pattern = f"^{spelt}" if shares_anchor or alternative["anchor"] else spelt
        written = literal + alternative["tail"]
        yield regex.mention(
            Proof.TRACKED, alternative.start("path"), path, written=written, pattern=pattern, spelt=spelt
        )


def _alternative_spans(regex: str, start: int) -> Iterator[tuple[int, int]]:
    """Yield the start and end of each alternative, from `start` to the end of the group that it is in."""
    depth = 0
    for token in _STRUCTURE.finditer(regex, start):
        if token[0] == "(":
            depth += 1
        elif token[0] == ")" and depth > 0:
            depth -= 1
        elif token[0] == ")":
            yield start, token.start()
            return
        elif token[0] == "|" and depth == 0:
            yield start, token.start()
            start = token.end()
    yield start, len(regex)
