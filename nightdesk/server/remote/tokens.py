"""The workers' bearer tokens, one each. Only their digests are kept."""

import hashlib
import hmac
import secrets
from datetime import datetime

import msgspec

from fleet import clock, files
from fleet.errors import BadInput, DeskError, suggest
from fleet.home import Home
from gate.model import roles
from gate.storage.batch import Gate

FORMAT = 1
_FILE = "tokens.json"


class Grant(msgspec.Struct):
    sha256: str
    issued: datetime


class _Stored(msgspec.Struct):
    format: int
    workers: dict[str, Grant] = {}


def grants(home: Home) -> dict[str, Grant]:
    try:
        stored = msgspec.json.decode((home.root / _FILE).read_bytes(), type=_Stored)
    except FileNotFoundError:
        return {}
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise DeskError(f"{_FILE} is damaged ({error}): delete it, and issue the tokens again") from None
    if stored.format > FORMAT:
        raise DeskError(f"{_FILE} was written by a later version of nightdesk: upgrade this one")
    return stored.workers


def bearer(home: Home, token: str) -> str | None:
    """Whose token this is. The file is read for every request, so that a revocation counts at once."""
    digest = _digest(token).encode()
    return next((name for name, g in grants(home).items() if hmac.compare_digest(g.sha256.encode(), digest)), None)


def issue(gate: Gate, name: str) -> str:
    """A new token, in place of any that the worker had."""
    if roles.worker(name).name != name:
        raise BadInput("the worker's name is empty")
    token = f"ndw_{secrets.token_hex(32)}"
    with gate.batch():
        _save(gate.home, grants(gate.home) | {name: Grant(_digest(token), clock.now())})
    return token


def revoke(gate: Gate, name: str) -> None:
    with gate.batch():
        workers = grants(gate.home)
        if not workers.pop(name, None):
            raise BadInput(f"{name!r} has no token; {suggest(name, list(workers))}")
        _save(gate.home, workers)


def _save(home: Home, workers: dict[str, Grant]) -> None:
    files.replace(home.root / _FILE, msgspec.json.format(msgspec.json.encode(_Stored(FORMAT, workers))) + b"\n")


def _digest(token: str) -> str:
    """A token is 256 random bits, so it needs no salt and no slow hash."""
    return hashlib.sha256(token.encode()).hexdigest()
