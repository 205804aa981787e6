"""One sentence for any failure. A bug's traceback goes to a log."""

import traceback

from fleet.errors import DeskError
from fleet.files import printable
from fleet.home import Home
from fleet.secrets.mask import mask_of


def explain(error: Exception, home: Home) -> str:
    """Return what the user is told of an exception. For a bug, also append its traceback to logs/bugs.log."""
    return mask_of(home).text(_explain(error, home))


def explain_with_hint(error: Exception, home: Home) -> str:
    """Return the same as `explain`, and then the flag or command that helps. It is for a terminal or a program."""
    message = explain(error, home)
    if isinstance(error, DeskError) and error.hint:
        return f"{message}. {mask_of(home).text(printable(error.hint))}"
    return message


def _explain(error: Exception, home: Home) -> str:
    if isinstance(error, DeskError):
        return printable(str(error))
    if isinstance(error, OSError) and error.strerror:
        return printable(f"{error.filename}: {error.strerror}" if error.filename else error.strerror)
    message = printable(f"a bug in nightdesk, {type(error).__name__}: {error}")
    details = mask_of(home).text("".join(traceback.format_exception(error)))
    log_path = home.logs / "bugs.log"
    try:
        home.logs.mkdir(exist_ok=True)
        with log_path.open("a", errors="backslashreplace") as log:
            log.write(details)
    except OSError:
        return f"{message}\n{details}"
    return f"{message} (see {log_path})"
