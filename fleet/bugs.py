"""One sentence for any failure. A bug's traceback goes to a log."""

import traceback
from contextlib import suppress

from fleet.errors import DeskError
from fleet.files import printable
from fleet.home import Home


def explain(error: Exception, home: Home) -> str:
    if isinstance(error, DeskError):
        return printable(str(error))
    if isinstance(error, OSError) and error.strerror:
        return printable(f"{error.filename}: {error.strerror}" if error.filename else error.strerror)
    message = printable(f"a bug in nightdesk, {type(error).__name__}: {error}")
    with suppress(OSError):
        home.logs.mkdir(exist_ok=True)
        with (home.logs / "bugs.log").open("a", errors="backslashreplace") as log:
            traceback.print_exception(error, file=log)
        return f"{message} (see {home.logs / 'bugs.log'})"
    return f"{message}\n{''.join(traceback.format_exception(error))}"
