"""Finding private keys and secret variables in a file's text. What is returned never holds any part of the secret."""

import re
from collections.abc import Iterator

from lenses.risk.model import Risk

# An unencrypted key: a PEM header with real data after it, or PuTTY's format.
_PRIVATE_KEY = re.compile(
    r"-----BEGIN (?:(?:RSA|DSA|EC|OPENSSH|PGP) )?PRIVATE KEY(?: BLOCK)?-----"
    r"(?:\s|\\[nr]|(?:Version|Comment): .*)*+(?:[A-Za-z0-9+/=](?:\s|\\[nr])*+){60}"
    r"|PuTTY-User-Key-File-\d: \S+\s+Encryption: none"
)
_ASSIGNMENT = re.compile(r"""\s*(?:export\s+)?([A-Za-z_][\w.]{0,79})\s*=\s*(?:"([^"]*)"|'([^']*)'|(\S*))""")
_SECRET_NAME = re.compile(r"SECRET|TOKEN|PASS(WORD|WD|PHRASE)?(_|$)|PWD|CREDENTIAL|(API|_)KEY(_BASE)?$", re.IGNORECASE)
# Names whose values are meant to be published, or only point to a secret.
_PUBLIC_NAME = re.compile(
    r"PUBLIC|PUBLISHABLE|ANON|SITE_?KEY|SEARCH|^(VITE|REACT_APP|VUE_APP|GATSBY)_|_(FILE|PATH|URL|URI|NAME|ID|ADDRESS)$",
    re.IGNORECASE,
)
# The prefixes that well-known services give their tokens.
_ISSUED_TOKEN = re.compile(r"(gh[pousr]_|github_pat_|glpat-|xox[abpr]-|[sr]k_live_|sk-|npm_|pypi-)[\w-]{20,}")
_URL_WITH_PASSWORD = re.compile(r"\w[\w+]*://[^:/@]*:([^@]+)@(?!localhost|127\.|0\.0\.)[\w-]+\.")
_PLACEHOLDER = re.compile(
    r"change|example|sample|your|dummy|fake|test|placeholder|replace|insert|insecure|secret|passw|local|devel|todo"
    r"|xxxx|0000|12345|abcde|\.\.\.|\*\*\*|^\$|\$[{(]|\{\{|<.*>|\s|^[/.~]|^(encrypted:|ENC\[|\w+://)",
    re.IGNORECASE,
)
_CHARACTER_RUN = re.compile(r"[A-Z]?[a-z]+|[A-Z]+|\d+|[^\w.-]+")  # A word, or a run of capitals, digits or signs.
_MAX_LINES_SHOWN = 10


def find_private_key(text: str) -> Iterator[Risk]:
    """Yield one risk if the text holds an unencrypted private key."""
    key = _PRIVATE_KEY.search(text)
    if key:
        line = text.count("\n", 0, key.start()) + 1
        message = "a private key is tracked. Replace the key: deleting the file leaves it in the history"
        yield Risk(line, "private key", message)


def find_secret_variables(text: str) -> Iterator[Risk]:
    """Yield one risk for all the lines of a .env file that seem to set a real secret."""
    lines = [number for number, line in enumerate(text.split("\n"), 1) if _sets_secret(line)]
    if not lines:
        return
    shown = ", ".join(str(number) for number in lines[:_MAX_LINES_SHOWN])
    where = f"line {shown} holds" if len(lines) == 1 else f"lines {shown} hold"
    yield Risk(lines[0], "secrets", f"{where} what looks like a real secret. Replace it, and stop tracking the file")


def _sets_secret(line: str) -> bool:
    assignment = _ASSIGNMENT.match(line)
    if not assignment:
        return False
    name, double_quoted, single_quoted, bare = assignment.groups()
    value = double_quoted or single_quoted or bare or ""
    url = _URL_WITH_PASSWORD.match(value)
    if url:
        password = url[1]
        return "example." not in value and _looks_random(password)
    if _ISSUED_TOKEN.match(value):
        return _looks_random(value)
    if not _SECRET_NAME.search(name) or _PUBLIC_NAME.search(name) or value.startswith("pk_"):  # A publishable key.
        return False
    return _looks_random(value)


def _looks_random(value: str) -> bool:
    """Whether a value looks generated: long, varied, and often moving between letters, capitals, digits and signs."""
    if len(value) < 10 or len(set(value)) < 8:
        return False
    runs = _CHARACTER_RUN.findall(value)
    has_short_runs = len(runs) * 4 >= len(value)
    is_mixed = len(runs) >= 5 and (has_short_runs or bool(_ISSUED_TOKEN.match(value)))
    return is_mixed and not _PLACEHOLDER.search(value)
