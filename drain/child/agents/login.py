"""Lending a login file to a sandboxed agent, which replaces that file and so cannot be given it as a mount."""

import json
import tempfile
from pathlib import Path

from drain.child.agents.interface import Login

_LARGEST_BYTES = 1 << 16


class Loan:
    """A copy of the login, alone in `folder`."""

    def __init__(self, login: Login, folder: Path) -> None:
        self._login = login
        self._lent = login.file.read_bytes()
        self._copy = folder / login.file.name
        folder.mkdir(mode=0o700)
        self._copy.write_bytes(self._lent)

    def take_back(self) -> None:
        """Keep refreshed tokens, since the old ones are then void. Raises where they cannot be kept."""
        copy, file = self._copy, self._login.file.resolve()
        if copy.is_symlink() or not copy.is_file() or copy.stat().st_size > _LARGEST_BYTES:
            raise ValueError("the copy is no longer a login file")
        returned = copy.read_bytes()
        if returned == self._lent or file.read_bytes() != self._lent:  # A login made meanwhile stands.
            return
        old, new = json.loads(self._lent), json.loads(returned)
        if not (isinstance(old, dict) and isinstance(new, dict) and all(new.get(key) for key in self._login.renewed)):
            raise ValueError("the copy holds no tokens")
        with tempfile.NamedTemporaryFile("w", dir=file.parent, delete=False) as staged:
            json.dump(old | {key: new[key] for key in self._login.renewed}, staged)
        Path(staged.name).replace(file)
