"""The bearer tokens of remote workers, one each. tokens.json keeps only their digests."""

import hashlib
import hmac
import secrets
from datetime import datetime

import msgspec

from fleet import clock
from fleet.errors import BadInput, DeskError, suggest
from fleet.home import Home
from gate.model import roles
from gate.storage.batch import Gate
from nightdesk.runtime import records

_FILE = "tokens.json"


class Grant(msgspec.Struct):
    """What is kept of one worker's token."""

    sha256: str
    issued: datetime


class _TokensFile(records.JsonRecord, kw_only=True):
    workers: dict[str, Grant] = {}


def read_grants(home: Home) -> dict[str, Grant]:
    """Return the grant of each worker that has a token, by the worker's name."""
    try:
        stored = records.read(home.root / _FILE, _TokensFile, remedy="delete it, and issue the tokens again")
    except BadInput as error:
        # This is the desk's failure, not a bad request, and a caller with no token may read the message.
        raise DeskError(str(error).replace(f"{home.root}/", "")) from None
    return stored.workers if stored else {}


def find_worker(home: Home, token: str) -> str | None:
    """Return the name of the worker whose token this is. The file is read each time, so revoking works at once."""
    digest = _digest(token).encode()
    for name, grant in read_grants(home).items():
        if hmac.compare_digest(grant.sha256.encode(), digest):
            return name
    return None


def issue(gate: Gate, name: str) -> str:
    """Return a new token for a worker, which replaces any that it had."""
    if not name:
        raise BadInput("the worker's name is empty")
    worker = roles.worker(name)
    token = f"ndw_{secrets.token_hex(32)}"
    with gate.batch():  # The gate's lock also guards tokens.json.
        grants = read_grants(gate.home)
        grants[worker.name] = Grant(_digest(token), clock.now())
        _write_grants(gate.home, grants)
    return token


def revoke(gate: Gate, name: str) -> None:
    with gate.batch():
        grants = read_grants(gate.home)
        if name not in grants:
            raise BadInput(f"{name!r} has no token; {suggest(name, list(grants))}")
        del grants[name]
        _write_grants(gate.home, grants)


def _write_grants(home: Home, grants: dict[str, Grant]) -> None:
    records.write(home.root / _FILE, _TokensFile(workers=grants), mode=0o600)


def _digest(token: str) -> str:
    """Return a token's SHA-256. A token is 256 random bits, so it needs no salt and no slow hash."""
    return hashlib.sha256(token.encode()).hexdigest()
