"""The page's key, and the tokens that it signs."""

import os
import secrets
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import Literal

from itsdangerous import BadSignature, Signer

from fleet import clock
from fleet.errors import DeskError
from fleet.home import Home

Purpose = Literal["link", "session", "form"]

_FILE = "page.key"
_BYTES = 32


class LinkKey:
    def __init__(self, secret: bytes) -> None:
        self._secret = secret

    def token(self, purpose: Purpose, expires: int) -> str:
        """`expires` is in seconds since the epoch."""
        return Signer(self._secret, salt=purpose).sign(f"{expires:x}").decode()

    def expiry(self, purpose: Purpose, token: str) -> int | None:
        """None unless this key signed the token for this purpose, and it is still good."""
        try:
            expires = int(Signer(self._secret, salt=purpose).unsign(token), 16)
        except BadSignature:
            return None
        return expires if clock.now().timestamp() < expires else None


def read(home: Home) -> LinkKey | None:
    """Read for every request, so that a running server follows a rotation."""
    try:
        secret = (home.root / _FILE).read_bytes().strip()
    except FileNotFoundError:
        return None
    if len(secret) < _BYTES:
        raise DeskError(f"{_FILE} is damaged: `nightdesk serve --rotate-key` makes a new one")
    return LinkKey(secret)


def ensure(home: Home) -> LinkKey:
    while not (key := read(home)):
        draft = _draft(home)
        try:
            with suppress(FileExistsError):  # Of two first users, one wins and both read its key.
                os.link(draft, home.root / _FILE)
        finally:
            draft.unlink()
    return key


def rotate(home: Home) -> None:
    _draft(home).replace(home.root / _FILE)


def _draft(home: Home) -> Path:
    with tempfile.NamedTemporaryFile("w", dir=home.root, prefix=f".{_FILE}.", delete=False) as file:
        file.write(secrets.token_hex(_BYTES) + "\n")
        file.flush()
        os.fsync(file.fileno())
    return Path(file.name)
