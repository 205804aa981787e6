"""An agent's login file: the secrets in it, and how a sandboxed agent gets it without harm to it."""

import json
import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from drain.child.agents import AGENTS
from drain.child.agents.interface import Login
from fleet import files
from fleet.config.settings import Worker
from fleet.secrets.in_files import in_one_file
from fleet.secrets.values import Secret

COPY_FOLDER = "login"

_LARGEST_BYTES = 1 << 16
_WRITE_TIME_S = 0.2  # for a parallel try that has emptied the file, and is about to write new tokens
_LABEL = "its login token"


def login_tokens(worker: Worker, env: Mapping[str, str], workspace_folder: Path | None = None) -> list[Secret]:
    """Return the tokens in the login file of the worker's agent, and in the copy of it that a workspace may have."""
    login = AGENTS[worker.agent].login(env) if worker.agent else None
    if not login:
        return []
    copies = [workspace_folder / COPY_FOLDER / login.file.name] if workspace_folder else []
    return [token for file in (login.file, *copies) for token in in_one_file(file, _LABEL)]


def can_share(login: Login) -> bool:
    """Whether an agent may have the owner's own file. That may also hold other logins, such as MCP servers'."""
    return login.refreshes_in_place and set(_parse(login.file.read_bytes())) == set(login.refreshed_keys)


class SharedLogin:
    """The owner's own login file, which a sandboxed agent may write in place."""

    def __init__(self, login: Login) -> None:
        self._login = login
        self._original = login.file.read_bytes()
        self._inode = login.file.stat().st_ino

    def write_back(self) -> None:
        """Restore the file, and raise ValueError, if the try has left no tokens in it."""
        if not self._is_spoiled():
            return
        time.sleep(_WRITE_TIME_S)
        if self._is_spoiled():
            self._login.file.write_bytes(self._original)  # In place, since parallel tries have it mounted.
            raise ValueError("the try left no tokens in it")

    def _is_spoiled(self) -> bool:
        """Whether the file has lost its tokens. Only the owner can have removed or replaced it, and that stands."""
        file = self._login.file
        if not file.exists() or file.stat().st_ino != self._inode:
            return False
        file.chmod(0o600)
        return not _tokens_in(file, self._login)


class LoginCopy:
    """A copy of a login file, alone in a new folder. Some agents replace the file, which a mount forbids."""

    def __init__(self, login: Login, folder: Path) -> None:
        self._login = login
        self._given = login.file.read_bytes()
        self._old_tokens = _refreshed_part(_parse(self._given), login)
        if login.refreshes_in_place:
            self._given = json.dumps(self._old_tokens).encode()
        self._copy = folder / login.file.name
        folder.mkdir(mode=0o700)
        self._copy.write_bytes(self._given)

    def write_back(self) -> None:
        """Put refreshed tokens in the owner's file, since the old ones are then void.

        A login that the owner made meanwhile stands. Raises ValueError if the copy is no login any more.
        """
        copy = self._copy
        if copy.is_symlink() or not copy.is_file() or copy.stat().st_size > _LARGEST_BYTES:
            raise ValueError("the copy is no longer a login file")
        owners_file = self._login.file.resolve()
        owners = _parse(owners_file.read_bytes())
        if copy.read_bytes() == self._given or _refreshed_part(owners, self._login) != self._old_tokens:
            return
        tokens = _tokens_in(copy, self._login)
        if not tokens:
            raise ValueError("the copy holds no tokens")
        files.replace(owners_file, json.dumps(owners | tokens).encode(), mode=0o600)


def _tokens_in(file: Path, login: Login) -> dict[str, Any] | None:
    """Return the refreshed keys of a file that a try could write, or None unless each has a value."""
    if file.stat().st_size > _LARGEST_BYTES:
        return None
    tokens = _refreshed_part(_parse(file.read_bytes()), login)
    return tokens if all(tokens.get(key) for key in login.refreshed_keys) else None


def _refreshed_part(content: Mapping[str, Any], login: Login) -> dict[str, Any]:
    return {key: value for key, value in content.items() if key in login.refreshed_keys}


def _parse(data: bytes) -> dict[str, Any]:
    """Return a JSON object, or an empty one if the bytes hold none."""
    try:
        content = json.loads(data)
    except (ValueError, RecursionError):
        return {}
    return content if isinstance(content, dict) else {}
