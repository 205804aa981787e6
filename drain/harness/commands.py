"""What a command goes through on its way to the tests."""

from drain.workspace.workspace import DeskWorkspace


def runs_only_tests(workspace: DeskWorkspace, commit: str, command: str) -> bool:
    """Whether a failing test can keep nothing else in the command from running, such as a lint or a second suite."""
    raise NotImplementedError


def runs_no_tests(workspace: DeskWorkspace, commit: str, command: str) -> bool:
    """Whether the command is known to run only tools such as linters, for which a test is a file like any other."""
    raise NotImplementedError
