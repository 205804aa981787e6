"""Starting the modules of this folder that run as programs, beside every job, and import nothing of ours."""

import sys
from pathlib import Path


def command_of(module: str) -> list[str]:
    """Return the command that calls a module's `main`, which finds the words after it in `sys.argv[1:]`.

    The module is imported, since Python compiles a script again at every start.
    """
    code = f"import sys; sys.path.append(sys.argv.pop(1)); import {module}; {module}.main()"
    return [sys.executable, "-I", "-S", "-c", code, str(Path(__file__).parent)]
