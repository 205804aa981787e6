"""The programs that only start another one, such as `env`, `timeout` and `uv run`."""

from typing import NamedTuple

from fleet.shell.arguments import split_arguments
from fleet.shell.model import ASSIGNMENT

SHELLS = frozenset({"sh", "bash", "dash", "zsh"})
PACKAGE_RUNNERS = frozenset({"npx", "bunx", "uvx", "uv tool run", "pipx run"})
"""The wrappers that take the name of a package to fetch, such as `@scope/name`, in place of a program."""

_UV_FLAGS = (
    "--with --group --extra --python -p --project --directory --package --only-group --no-group --from --env-file "
    "--with-requirements --with-editable --resolution --index"
)
# Each wrapper, with those of its flags that take a value.
_WRAPPERS = {
    "command": "",
    "env": "-u --unset -C --chdir",
    "exec": "-a",
    "nice": "-n --adjustment",
    "nohup": "",
    "sudo": "-u --user -g --group -D --chdir",
    "time": "-f --format -o --output",
    "timeout": "-k --kill-after -s --signal",
    "xvfb-run": "-n --server-num -s --server-args",
    **dict.fromkeys(("uv run", "uv tool run", "uvx"), _UV_FLAGS),
    **dict.fromkeys(("poetry run", "pdm run", "pipenv run", "pipx run", "bundle exec", "cross-env"), "--spec"),
    **dict.fromkeys(("npx", "bunx", "c8", "nyc"), "-p --package -r --reporter"),
    "coverage run": "--source --rcfile --include --omit --data-file --context --concurrency",
}
_WRAPPER_PROGRAMS = frozenset(name.split()[0] for name in _WRAPPERS)
_FOLDER_FLAGS = "--directory --chdir -C -D"


class WrapperCall(NamedTuple):
    """A wrapper's name and flags, the command that it starts, and the folder in which it starts that."""

    name: str
    flags: list[str]
    command: list[str]
    folder: str


def split_wrapper(words: list[str]) -> WrapperCall | None:
    """Return the parts of a command whose program is a wrapper, or None for any other command."""
    program = without_system_folder(words[0])
    if program not in _WRAPPER_PROGRAMS:
        return None
    for length in (1, 2, 3):
        name = " ".join([program, *words[1:length]])
        if name in _WRAPPERS:
            break
    else:
        return None
    given = split_arguments(words[length:], _WRAPPERS[name].split(), stop_at_operand=True)
    if name == "command" and given.has("-v -V"):  # It only looks the program up.
        return None
    command = given.rest[1:] if name == "timeout" else given.rest  # The duration comes first.
    return WrapperCall(name, [flag for flag, _ in given.flags], command, given.last(_FOLDER_FLAGS, "."))


def strip_wrappers(words: list[str]) -> tuple[list[str], list[WrapperCall]]:
    """Return the end of `words` from the real program on, and the wrappers before it. Assignments are dropped."""
    wrappers = []
    while words:
        if ASSIGNMENT.match(words[0]):
            words = words[1:]
            continue
        wrapper = split_wrapper(words)
        if wrapper is None:
            break
        wrappers.append(wrapper)
        words = wrapper.command
    return words, wrappers


def without_system_folder(program: str) -> str:
    return program.removeprefix("/usr/bin/").removeprefix("/bin/")
