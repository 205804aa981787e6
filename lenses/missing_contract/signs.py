"""What in a tree shows that it holds code, instructs agents, and can be checked before a push."""

import re
from collections.abc import Iterator

from lenses.missing_contract.classes import MISSING_CONTRACT
from lenses.model import Finding, Skip
from lenses.view import CommitView

_CODE = re.compile(r"\.(py|[cm]?[jt]sx?|go|rs|rb|java|kt|scala|c|cc|cpp|cs|php|swift|exs?|hs|lua|zig|dart)\Z")
_INSTRUCTIONS = re.compile(
    r"((\.claude/|\.github/)?(AGENTS?|CLAUDE|GEMINI)\.md|\.github/copilot-instructions\.md|\.(cursor|windsurf|cline)rules"
    r"|(\.(cursor|windsurf|claude)/rules|\.clinerules|\.github/instructions)/.+|\.junie/guidelines\.md)\Z"
)
_GATES = re.compile(
    r"(\.pre-commit-config\.ya?ml|prek\.toml|\.?lefthook\.(ya?ml|toml|json)|\.(husky|githooks)/pre-(commit|push)"
    r"|tox\.(ini|toml)|noxfile\.py|pytest\.ini|Cargo\.toml|go\.mod|pom\.xml|build\.gradle(\.kts)?|mix\.exs|Package\.swift"
    r"|((scripts?|bin|ci|tools)/)?(run[-_]?)?(tests?|check|verify|ci)(\.(sh|py))?)\Z"
)
_TARGET = r"""^[ \t]*@?["']?(tests?|check|verify|ci)\b[^\n=]*:"""
_DECLARED = {
    **dict.fromkeys(
        "Makefile makefile GNUmakefile justfile Justfile .justfile Taskfile.yml Taskfile.yaml".split(), _TARGET
    ),
    **dict.fromkeys(("package.json", "composer.json", "deno.json"), r'"(test|check|verify)[^"]*"\s*:\s*(?!\s|"echo )'),
    **dict.fromkeys(("pyproject.toml", "setup.cfg"), r"^\[tool[.:](pytest|tox|hatch\.envs|poe)|^\[tox:"),
    "Rakefile": r"\b(test|spec)\b|TestTask",
    "CMakeLists.txt": r"enable_testing|CTest",
}


def find(view: CommitView) -> Iterator[Finding | Skip]:
    if not any(map(_CODE.search, view.files)):
        return
    if not any(map(_INSTRUCTIONS.match, view.files)):
        yield _missing("agent instructions", "no AGENTS.md or the like tells an agent how to work here", "AGENTS.md")
    if view.project.check or any(map(_GATES.match, view.files)):
        return
    texts = dict(view.read(name for name in _DECLARED if name in view.files))
    readable = {name: data.decode("utf-8-sig", "replace") for name, data in texts.items() if isinstance(data, bytes)}
    if any(re.search(_DECLARED[name], text, re.MULTILINE) for name, text in readable.items()):
        return
    yield from (
        Skip(MISSING_CONTRACT, data.reason, name) for name, data in texts.items() if not isinstance(data, bytes)
    )
    if len(readable) == len(texts):
        yield _missing(
            "local gate", "the config gives no `check`, and the project declares no test command or hook", "."
        )


def _missing(subject: str, message: str, file: str) -> Finding:
    return Finding(cls=MISSING_CONTRACT, file=file, line=0, subject=subject, message=message, report=True)
