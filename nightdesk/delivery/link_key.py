"""The secret key in page.key, and the expiring tokens that it signs for the phone page's links, sessions and forms."""

import os
import secrets
from contextlib import suppress
from pathlib import Path
from typing import Literal

from itsdangerous import BadSignature, Signer

from fleet import clock, files
from fleet.errors import DeskError
from fleet.home import Home

Purpose = Literal["link", "session", "form"]

_KEY_BYTES = 32


class LinkKey:
    """Signs and checks tokens. A token holds only its time of expiry, and is good for one purpose."""

    def __init__(self, secret: bytes) -> None:
        self._secret = secret

    def token(self, purpose: Purpose, expires: int) -> str:
        """Return a token that is good until `expires`, in seconds since the epoch."""
        return Signer(self._secret, salt=purpose).sign(f"{expires:x}").decode()

    def expiry(self, purpose: Purpose, token: str) -> int | None:
        """Return when the token expires. None if it has expired, or this key did not sign it for this purpose."""
        try:
            expires = int(Signer(self._secret, salt=purpose).unsign(token), 16)
        except BadSignature:
            return None
        return expires if clock.now().timestamp() < expires else None

    def has_signed(self, purpose: Purpose, token: str) -> bool:
        """Whether this key signed the token for this purpose, even if it has expired since."""
        return Signer(self._secret, salt=purpose).validate(token)


def read(home: Home) -> LinkKey | None:
    """Return the home's key, or None if it has none. A server calls this for each request, to follow a rotation."""
    try:
        secret = home.page_key.read_bytes().strip()
    except FileNotFoundError:
        return None
    if len(secret) < _KEY_BYTES:
        raise DeskError(f"{home.page_key.name} is damaged: `nightdesk serve --rotate-key` makes a new one")
    return LinkKey(secret)


def read_or_create(home: Home) -> LinkKey:
    """Return the home's key, making one if it has none."""
    while not (key := read(home)):
        draft = home.root / f".{home.page_key.name}.{secrets.token_hex(8)}"
        _write_new_key(draft)
        try:
            # Unlike a rename, a link never replaces a file. So of two first users, one wins and both read its key.
            with suppress(FileExistsError):
                os.link(draft, home.page_key)
        finally:
            draft.unlink()
    return key


def rotate(home: Home) -> None:
    """Replace the key, which ends every link and session that the old one signed."""
    _write_new_key(home.page_key)


def _write_new_key(path: Path) -> None:
    files.replace(path, f"{secrets.token_hex(_KEY_BYTES)}\n".encode(), mode=0o600, sync=True)
