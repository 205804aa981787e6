"""Looking for the signs that a project holds code, has instructions for agents, and has a local check."""

import re
from collections.abc import Iterator

from lenses.missing_contract.classes import MISSING_CONTRACT
from lenses.model import Finding, Skip
from lenses.view import CommitView

_CODE_FILE = re.compile(r"\.(py|[cm]?[jt]sx?|go|rs|rb|java|kt|scala|c|cc|cpp|cs|php|swift|exs?|hs|lua|zig|dart)\Z")
_INSTRUCTIONS_FILE = re.compile(
    r"((\.claude/|\.github/)?(AGENTS?|CLAUDE|GEMINI)\.md|\.github/copilot-instructions\.md|\.(cursor|windsurf|cline)rules"
    r"|(\.(cursor|windsurf|claude)/rules|\.clinerules|\.github/instructions)/.+|\.junie/guidelines\.md)\Z"
)
# Files whose mere presence shows that there is a hook or a test command.
_CHECK_FILE = re.compile(
    r"(\.pre-commit-config\.ya?ml|prek\.toml|\.?lefthook\.(ya?ml|toml|json)|\.(husky|githooks)/pre-(commit|push)"
    r"|tox\.(ini|toml)|noxfile\.py|pytest\.ini|Cargo\.toml|go\.mod|pom\.xml|build\.gradle(\.kts)?|mix\.exs|Package\.swift"
    r"|((scripts?|bin|ci|tools)/)?(run[-_]?)?(tests?|check|verify|ci)(\.(sh|py))?)\Z"
)
_TEST_TARGET = r"""^[ \t]*@?["']?(tests?|check|verify|ci)\b[^\n=]*:"""
_TEST_SCRIPT = r'"(test|check|verify)[^"]*"\s*:\s*(?!\s|"echo )'
_TEST_TOOL_SECTION = r"^\[tool[.:](pytest|tox|hatch\.envs|poe)|^\[tox:"
_TASK_FILES = "Makefile makefile GNUmakefile justfile Justfile .justfile Taskfile.yml Taskfile.yaml".split()
# Files that declare a test command if their text matches the pattern.
_CHECK_PATTERNS = {
    **dict.fromkeys(_TASK_FILES, _TEST_TARGET),
    **dict.fromkeys(("package.json", "composer.json", "deno.json"), _TEST_SCRIPT),
    **dict.fromkeys(("pyproject.toml", "setup.cfg"), _TEST_TOOL_SECTION),
    "Rakefile": r"\b(test|spec)\b|TestTask",
    "CMakeLists.txt": r"enable_testing|CTest",
}


def find(view: CommitView) -> Iterator[Finding | Skip]:
    if not any(map(_CODE_FILE.search, view.files)):
        return
    if not any(map(_INSTRUCTIONS_FILE.match, view.files)):
        yield _report("AGENTS.md", "agent instructions", "no AGENTS.md or the like tells an agent how to work here")
    yield from _find_missing_check(view)


def _find_missing_check(view: CommitView) -> list[Finding | Skip]:
    """Return a finding if the project has no local check, or a Skip for each unreadable file that might declare one."""
    if view.project.check or any(map(_CHECK_FILE.match, view.files)):
        return []
    skips: list[Finding | Skip] = []
    contents = dict(view.read(name for name in _CHECK_PATTERNS if name in view.files))
    for name, data in contents.items():
        if not isinstance(data, bytes):
            skips.append(Skip(MISSING_CONTRACT, data.reason, name))
        elif re.search(_CHECK_PATTERNS[name], data.decode("utf-8-sig", "replace"), re.MULTILINE):
            return []
    if skips:
        return skips
    return [_report(".", "local gate", "the config gives no `check`, and the project declares no test command or hook")]


def _report(file: str, subject: str, message: str) -> Finding:
    return Finding(cls=MISSING_CONTRACT, file=file, line=0, subject=subject, message=message, report=True, locks=())
