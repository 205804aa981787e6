"""Whether a repository writes conventional commits, and a subject in that style."""

import re
from typing import NamedTuple

from drain.workspace.base import Base
from gate.model.entry import Entry

_HEADER = re.compile(r"(?P<type>[a-z]+)(\([^()]+\))?!?: \S")
_TYPES = ("fix", "feat", "chore", "docs", "build", "ci", "test", "refactor", "perf", "style", "revert")
_OWN_FILE = re.compile(
    r"\.commitlintrc(\.\w+)?|commitlint\.config\.\w+|\.czrc|\.?cz\.(toml|json|yaml)|cog\.toml|\.versionrc(\.\w+)?"
    r"|release-please-config\.json|\.releaserc(\.\w+)?"
)
_SHARED_FILES = (
    "package.json",
    "pyproject.toml",
    ".pre-commit-config.yaml",
    "lefthook.yml",
    ".gitlint",
    "committed.toml",
)
_MENTION = re.compile(
    r"commitlint|commitizen|semantic[-_]release|conventional-(pre-commit|commits)|style\s*=\s*\"conventional\""
)
_RULE = r"""{}['"]?\s*:[\s\[-]*(?:2|\w+\.Error)[\s,-]*['"]?always['"]?[\s,-]*"""
_TYPE_RULE = re.compile(_RULE.format("type-enum") + r"(\[[^\]]*\]|(?:[a-z]+\s+-\s+)*[a-z]+)")
_LENGTH_RULE = re.compile(_RULE.format("header-max-length") + r"(\d+)")
_TYPE_BY_VERB = {
    "add": "feat",
    "allow": "feat",
    "implement": "feat",
    "support": "feat",
    "document": "docs",
    "refactor": "refactor",
    "test": "test",
}
_RECENT_COMMITS = 30


class Convention(NamedTuple):
    """The types that a repository's subjects may have, and their greatest length."""

    types: tuple[str, ...] = _TYPES
    longest: int = 100

    def fits(self, subject: str) -> bool:
        header = _HEADER.match(subject)
        return header is not None and header["type"] in self.types

    def subject(self, text: str, kind: str) -> str:
        """Return `text` with a type, in lower case and with no full stop. A type of its own stays."""
        if self.fits(text):
            prefix, _, text = text.partition(": ")
        else:
            prefix = next(each for each in (kind, "chore", "fix", *self.types) if each in self.types)
        word, space, rest = text.partition(" ")
        if word[:1].isupper():
            word = word.lower() if word[1:] == word[1:].lower() else f"`{word}`"  # commitlint passes over a quotation.
        return f"{prefix}: {word}{space}{rest}".rstrip(". ")


def convention_of(base: Base) -> Convention | None:
    """Return the convention that the config, the repository's settings or its history ask for, or None."""
    style = base.settings.commits(base.project).style
    if style == "plain":
        return None
    mirror = base.mirror
    names = mirror.git.names("ls-tree", "-z", "--name-only", base.commit)
    own = [name for name in names if _OWN_FILE.fullmatch(name)]
    blobs = mirror.blobs(base.commit, [*own, *(name for name in names if name in _SHARED_FILES)])
    text = "\n".join(mirror.read(blob).decode(errors="replace") for blob in blobs.values())
    if not (style == "conventional" or own or _MENTION.search(text) or _is_history_conventional(base)):
        return None
    convention = Convention()
    type_rule = _TYPE_RULE.search(text)
    types = re.findall(r"[a-z]+", re.sub(r"(//|#).*", "", type_rule[1])) if type_rule else []
    if types:
        convention = convention._replace(types=tuple(types))
    length_rule = _LENGTH_RULE.search(text)
    return convention._replace(longest=int(length_rule[1])) if length_rule else convention


def type_for(entry: Entry) -> str:
    """Return the conventional type that suits an entry's work."""
    if entry.chore:
        return "chore"
    if entry.file:
        return "docs" if entry.file.endswith((".md", ".mdx", ".rst", ".adoc")) else "fix"
    return _TYPE_BY_VERB.get(entry.title.lower().partition(" ")[0], "fix")


def _is_history_conventional(base: Base) -> bool:
    """Whether most of the latest subjects have a type. The desk's own commits have no say."""
    options = ("--no-merges", f"--max-count={_RECENT_COMMITS}", "--invert-grep", "--grep=^Nightdesk-Entry: ")
    subjects = base.mirror.git.names("log", "-z", "--format=%s", *options, base.commit, "--")
    typed = [subject for subject in subjects if Convention().fits(subject)]
    return len(typed) * 2 > len(subjects)
