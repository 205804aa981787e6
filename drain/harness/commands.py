"""What a command goes through on its way to the tests."""

import re

from drain.harness.route import follow
from drain.harness.snapshot import Snapshot
from drain.workspace.workspace import DeskWorkspace
from lenses.commands import programs, runners
from lenses.commands.model import CallContext

_LEADS_ON = frozenset("make just tox nox npm pnpm yarn bun npm-run-all run-s run-p sh bash dash zsh source .".split())
_CANNOT_JUDGE = frozenset(": true echo printf mkdir rm cp mv touch pwd sleep unset".split())
# These can test a product as well as any runner, by comparing its output with a file of the tests.
_COMPARES = frozenset("diff cmp grep test [ [[ (( awk jq yq git curl wget".split())
_RUNS_CODE = re.compile(r"coverage run|go generate|sphinx-build .*doctest|(uv|poetry|pdm) run")


def runs_only_tests(workspace: DeskWorkspace, commit: str, command: str) -> bool:
    """Whether a failing test can keep nothing else in the command from running, such as a lint or a second suite."""
    calls = _final_calls(workspace, commit, command) or []
    suites = [index for index, words in enumerate(calls) if runners.runner_name(words)]
    if len(suites) != 1:
        return False
    return all(words[0] in _CANNOT_JUDGE for words in calls[suites[0] + 1 :])


def runs_no_tests(workspace: DeskWorkspace, commit: str, command: str) -> bool:
    """Whether the command is known to run only tools such as linters, for which a test is a file like any other."""
    calls = _final_calls(workspace, commit, command) or []
    tools = [words for words in calls if words[0] not in _CANNOT_JUDGE]
    return bool(tools) and all(map(_is_static_tool, tools))


def only_reads_files(workspace: DeskWorkspace, commit: str, command: str) -> bool:
    """Whether the command itself only searches or lints files, so that those which it names are what it judges."""
    followed = follow(Snapshot(workspace, commit), command)
    if not followed or followed.unknowns or any(context.via for context in followed.contexts):
        return False
    if "$(" in command or "`" in command:  # It may compare one file with another, which holds what is expected.
        return False
    calls = [programs.real_command(text.split(), CallContext())[0] for text in followed.commands]
    return all(_searches(words) or _is_static_tool(words) for words in calls if words)


def _searches(words: list[str]) -> bool:
    takes_patterns_from_file = any(re.match(r"-\w*f|--file", word) for word in words)
    return words[0] in ("test", "[") or (words[0] in ("grep", "rg") and not takes_patterns_from_file)


def _is_static_tool(words: list[str]) -> bool:
    if runners.runner_name(words) or words[0] in _COMPARES or _RUNS_CODE.match(" ".join(words)):
        return False
    return programs.runs_no_tests(words)


def _final_calls(workspace: DeskWorkspace, commit: str, command: str) -> list[list[str]] | None:
    """Return, in order, the calls that lead to no further ones. None if some of the command cannot be followed."""
    followed = follow(Snapshot(workspace, commit), command)
    if not followed or followed.unknowns:
        return None
    scripts_on_the_way = {path for context in followed.contexts for path in context.via}
    calls = []
    for text in followed.commands:
        words, _ = programs.real_command(text.split(), CallContext())
        if words and words[0] not in _LEADS_ON and words[0].removeprefix("./") not in scripts_on_the_way:
            calls.append(words)
    return calls
