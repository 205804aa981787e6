"""The variables that hold the desk's secrets. git does not inherit them, since it starts hooks and filters.

Like the environment itself, the list belongs to the process. Loading secrets.env and the config fills it.
"""

import os
import re
from collections.abc import Iterable

# Settings without which git or a hook would not work as it does by hand, even if secrets.env or the config names them.
_NO_SECRET = re.compile(
    r"PATH|HOME|USER|LOGNAME|SHELL|LANG|LANGUAGE|LC_\w+|TZ|TMPDIR|SSL_CERT_(FILE|DIR)|SSH_AUTH_SOCK|XDG_\w+"
    r"|GIT_CONFIG_(GLOBAL|SYSTEM|NOSYSTEM)|GIT_(AUTHOR|COMMITTER)_\w+"
    r"|PYENV_ROOT|NVM_DIR|FNM_DIR|VOLTA_HOME|RUSTUP_HOME|ASDF_(DATA_)?DIR|MISE_DATA_DIR"
)
_names = {"NIGHTDESK_TOKEN"}


def add(names: Iterable[str]) -> None:
    _names.update([name for name in names if not _NO_SECRET.fullmatch(name)])


def variables() -> dict[str, str]:
    """Return those of the withheld variables that are set, with their values."""
    return {name: value for name, value in os.environ.items() if name in _names}


def other_variables() -> dict[str, str]:
    """Return the environment without the withheld variables."""
    return {name: value for name, value in os.environ.items() if name not in _names}
