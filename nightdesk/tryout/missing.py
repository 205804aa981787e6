"""Telling a run that lacked something from one that is red, and what the owner can do about it."""

import re
import shutil
from typing import NamedTuple

from drain.results.explain import could_not_start, one_line
from nightdesk.tryout.attempt import GuessRun


class Lack(NamedTuple):
    """What is missing, and how to mend that. In the table, `{}` stands for the pattern's group."""

    what: str
    mend: str


_PROGRAM = Lack("the program `{}`", "Install {}, or put it on PATH; if it is a package of the project's, declare it.")
_HIDDEN = Lack(_PROGRAM.what, "It is at {}. Name the folder that it is installed in under the project's `reads`.")
_SIGNS = (
    (r"(?:^|: )([\w.+-]+): (?:command )?not found$", _PROGRAM),
    (r"make\S*: ([\w.+-]+): No such file or directory$", _PROGRAM),
    (r"(?:Failed to spawn: `|Command not found: )([\w.+-]+)", _PROGRAM),
    (
        r'C compiler "\S+" not found|linker `\S+` not found|requires cgo',
        Lack("a C compiler", "Install one, such as Debian's build-essential."),
    ),
    (
        r"Refusing to run (pnpm@[\d.]+)",
        Lack(
            "{}, which the project asks for", "The installed pnpm could not verify {}. Install that version yourself."
        ),
    ),
    (
        r"Cannot find matching keyid|No compatible signature found|Signature does not match|Mismatch hashes\. Expected",
        Lack("its package manager, which corepack could not verify", "Install the project's version of it yourself."),
    ),
    (r"ensurepip is not", Lack("Python's venv module", "Install uv, or Debian's python3-venv.")),
    (
        r"requires a different Python|No interpreter found for Python|not supported by the project"
        r"|incompatible with the project's Python requirement|requires go >= |requires rustc \d"
        r"|The engine \"node\" is incompatible|ERR_PNPM_UNSUPPORTED_ENGINE|Failed to switch pnpm"
        r"|ERR_PNPM_\w*(?:SIGNATURE|ENGINE_IDENTITY)|the current global version of Yarn",
        Lack("the version of its toolchain that the project asks for", "Install that version, and put it on PATH."),
    ),
    (
        r"Could not resolve host|failure in name resolution|EAI_AGAIN|ENOTFOUND|dns error|no such host"
        r"|Name or service not known|Network is unreachable|CERTIFICATE_VERIFY_FAILED|UnknownIssuer",
        Lack("a host that it could not reach", "Check the network, and name a registry's variables under `env`."),
    ),
    (
        r"[Cc]onnection refused|ECONNREFUSED",
        Lack("a service that it connects to", "Start the service, and name its port under the project's `ports`."),
    ),
    (
        r"No module named '?([\w.]+)",
        Lack("the Python module `{}`", "Declare it among the tests' dependencies, or install it in `setup`."),
    ),
    (
        r"Cannot find (?:module|package) '([\w@][^']*)'",
        Lack("the package `{}`", "Declare it in package.json, or install it in `setup`."),
    ),
)


def find_lack(run: GuessRun) -> Lack | None:
    """Return what kept a run from testing the project, or None if it is green or truly red."""
    result = run.result
    if not run.problem:
        return None
    if not result or run.timed_out:
        key = "timeout" if run.timed_out else "limits"
        return Lack("time" if run.timed_out else "room", f"If it needs more, raise the project's `{key}`.")
    if run.count("passed"):
        return None
    gaps = run.checkout.extras.gaps
    if gaps:
        return Lack("a part of its checkout", f"Fetch it in your clone: {gaps[0].rstrip('.')}.")
    output = "\n".join([*(case.message for case in result.failures), result.ended.tail[-8000:]])
    for pattern, lack in _SIGNS:
        found = re.search(pattern, output, re.MULTILINE)
        if found:
            names = [one_line(name) for name in found.groups()]
            if lack is _PROGRAM and shutil.which(names[0]):
                return Lack(_HIDDEN.what.format(*names), _HIDDEN.mend.format(shutil.which(names[0])))
            return Lack(lack.what.format(*names), lack.mend.format(*names))
    if not run.reached_check:
        return Lack("a `setup` that works", "Write one in the config, or name what it lacks under `env` or `reads`.")
    if could_not_start(result) or (result.ran_no_test and not result.failures):
        return Lack("a `check` that runs tests", "Write one in the config.")
    return None
