"""An agent's login file: the secrets in it, and the copy of it that a sandboxed agent gets."""

import json
from collections.abc import Mapping
from pathlib import Path

from drain.child.agents import AGENTS
from drain.child.agents.interface import Login
from fleet import files
from fleet.config.settings import Worker
from fleet.secrets.in_files import in_one_file
from fleet.secrets.values import Secret

COPY_FOLDER = "login"

_LARGEST_BYTES = 1 << 16
_LABEL = "its login token"


def login_tokens(worker: Worker, env: Mapping[str, str], workspace_folder: Path | None = None) -> list[Secret]:
    """Return the tokens in the login file of the worker's agent, and in the copy of it that a workspace may have."""
    login = AGENTS[worker.agent].login(env) if worker.agent else None
    if not login:
        return []
    copies = [workspace_folder / COPY_FOLDER / login.file.name] if workspace_folder else []
    return [token for file in (login.file, *copies) for token in in_one_file(file, _LABEL)]


class LoginCopy:
    """A copy of a login file, alone in a new folder. Some agents replace the file, which a mount forbids."""

    def __init__(self, login: Login, folder: Path) -> None:
        self._login = login
        self._original = login.file.read_bytes()
        self._copy = folder / login.file.name
        folder.mkdir(mode=0o700)
        self._copy.write_bytes(self._original)

    def write_back(self) -> None:
        """Put refreshed tokens in the owner's file, since the old ones are then void.

        A login that the owner made meanwhile stands. Raises ValueError if the copy is no login any more.
        """
        copy = self._copy
        if copy.is_symlink() or not copy.is_file() or copy.stat().st_size > _LARGEST_BYTES:
            raise ValueError("the copy is no longer a login file")
        owners_file = self._login.file.resolve()
        returned = copy.read_bytes()
        if returned == self._original or owners_file.read_bytes() != self._original:
            return
        old = json.loads(self._original)
        new = json.loads(returned)
        keys = self._login.refreshed_keys
        if not (isinstance(old, dict) and isinstance(new, dict) and all(new.get(key) for key in keys)):
            raise ValueError("the copy holds no tokens")
        refreshed = old | {key: new[key] for key in keys}
        files.replace(owners_file, json.dumps(refreshed).encode(), mode=0o600)
