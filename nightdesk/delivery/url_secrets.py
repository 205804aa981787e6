"""The secrets in a channel's or heartbeat's URL: read from the environment, and kept out of error messages."""

import os
import re
from http import HTTPStatus

from fleet.errors import DeskError

VARIABLE = re.compile(r"\$\{(\w+)\}")
_HTTP_STATUS = re.compile(r"error=([1-5]\d\d)")
# A pattern in a library's error, and our words for it. The first that matches wins. The numbers are SMTP's codes.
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


def expand(url: str) -> str:
    """Return the URL with each ${VARIABLE} filled in. Raises DeskError if one is unset or blank."""
    for name in VARIABLE.findall(url):
        if not os.environ.get(name, "").strip():
            raise DeskError(f"the environment variable {name} is not set")
    return VARIABLE.sub(lambda match: os.environ[match[1]].strip(), url).strip()


def describe_failure(library_error: str) -> str:
    """Return a fixed sentence for a library's error, whose own words may quote tokens, topics and addresses."""
    status = _HTTP_STATUS.search(library_error)
    if status:
        return describe_status(int(status[1]))
    for pattern, sentence in _CAUSES.items():
        if re.search(pattern, library_error, re.IGNORECASE):
            return sentence
    return "the service did not take it"


def describe_status(status: int) -> str:
    """Return a sentence such as "the server answered 404 Not Found"."""
    try:
        return f"the server answered {status} {HTTPStatus(status).phrase}"
    except ValueError:
        return f"the server answered {status}"
