"""A URL's secrets: read from the environment, and kept out of what is said about a failure."""

import os
import re
from http import HTTPStatus

from fleet.errors import DeskError

VARIABLE = re.compile(r"\$\{(\w+)\}")
_STATUS = re.compile(r"error=([1-5]\d\d)")
_CAUSES = {
    r"connection refused": "the connection was refused",
    r"timed out|timeout": "the server did not answer in time",
    r"name or service|name resolution|nodename nor|failed to resolve": "the server's name was not found",
    r"unreachable|no route": "the network is unreachable",
    r"certificate": "the server's certificate is not trusted",
    r"\bssl|starttls": "no secure connection could be made",
    r"\(53[045],|authenticat": "the login was refused",
    r"\(55\d,": "the server refused the mail",
    r"connection": "the connection failed",
}


def expand(written: str) -> str:
    if unset := [name for name in VARIABLE.findall(written) if not os.environ.get(name, "").strip()]:
        raise DeskError(f"the environment variable {unset[0]} is not set")
    return VARIABLE.sub(lambda match: os.environ[match[1]].strip(), written).strip()


def cause(complaint: str) -> str:
    """A library's complaint may quote tokens, topics and addresses, so none of its own words are passed on."""
    if status := _STATUS.search(complaint):
        return answered(int(status[1]))
    known = (words for sign, words in _CAUSES.items() if re.search(sign, complaint, re.IGNORECASE))
    return next(known, "the service did not take it")


def answered(status: int) -> str:
    phrase = next((known.phrase for known in HTTPStatus if known == status), "")
    return f"the server answered {status} {phrase}".rstrip()
