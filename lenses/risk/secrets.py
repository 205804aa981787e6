"""Secrets in a file's text, each as a line, a subject and a message. None of these holds any of the secret."""

import re
from collections.abc import Iterator

_KEY = re.compile(
    r"-----BEGIN (?:(?:RSA|DSA|EC|OPENSSH|PGP) )?PRIVATE KEY(?: BLOCK)?-----"
    r"(?:\s|\\[nr]|(?:Version|Comment): .*)*+(?:[A-Za-z0-9+/=](?:\s|\\[nr])*+){60}"
    r"|PuTTY-User-Key-File-\d: \S+\s+Encryption: none"
)
_SETTING = re.compile(r"""\s*(?:export\s+)?([A-Za-z_][\w.]{0,79})\s*=\s*(?:"([^"]*)"|'([^']*)'|(\S*))""")
_SECRET_NAME = re.compile(r"SECRET|TOKEN|PASS(WORD|WD|PHRASE)?(_|$)|PWD|CREDENTIAL|(API|_)KEY(_BASE)?$", re.IGNORECASE)
_PUBLIC_NAME = re.compile(
    r"PUBLIC|PUBLISHABLE|ANON|SITE_?KEY|SEARCH|^(VITE|REACT_APP|VUE_APP|GATSBY)_|_(FILE|PATH|URL|URI|NAME|ID|ADDRESS)$",
    re.IGNORECASE,
)
_ISSUED = re.compile(r"(gh[pousr]_|github_pat_|glpat-|xox[abpr]-|[sr]k_live_|sk-|npm_|pypi-)[\w-]{20,}")
_URL = re.compile(r"\w[\w+]*://[^:/@]*:([^@]+)@(?!localhost|127\.|0\.0\.)[\w-]+\.")
_PLACEHOLDER = re.compile(
    r"change|example|sample|your|dummy|fake|test|placeholder|replace|insert|insecure|secret|passw|local|devel|todo"
    r"|xxxx|0000|12345|abcde|\.\.\.|\*\*\*|^\$|\$[{(]|\{\{|<.*>|\s|^[/.~]|^(encrypted:|ENC\[|\w+://)",
    re.IGNORECASE,
)


def private_key(text: str) -> Iterator[tuple[int, str, str]]:
    if found := _KEY.search(text):
        message = "a private key is tracked. Replace the key: deleting the file leaves it in the history"
        yield text.count("\n", 0, found.start()) + 1, "private key", message


def variables(text: str) -> Iterator[tuple[int, str, str]]:
    lines = [number for number, line in enumerate(text.split("\n"), 1) if _holds_secret(line)]
    if lines:
        where = f"line {lines[0]} holds" if len(lines) == 1 else f"lines {', '.join(map(str, lines[:10]))} hold"
        yield lines[0], "secrets", f"{where} what looks like a real secret. Replace it, and stop tracking the file"


def _holds_secret(line: str) -> bool:
    if not (found := _SETTING.match(line)):
        return False
    name, value = found[1], found[2] or found[3] or found[4] or ""
    if url := _URL.match(value):
        return "example." not in value and _looks_random(url[1])
    named = _SECRET_NAME.search(name) and not _PUBLIC_NAME.search(name) and not value.startswith("pk_")
    return bool(named or _ISSUED.match(value)) and _looks_random(value)


def _looks_random(value: str) -> bool:
    """Not words: it is varied, and moves often between small letters, capitals, digits and signs."""
    runs = re.findall(r"[A-Z]?[a-z]+|[A-Z]+|\d+|[^\w.-]+", value)
    mixed = len(runs) >= 5 and (len(runs) * 4 >= len(value) or bool(_ISSUED.match(value)))
    return len(value) >= 10 and len(set(value)) >= 8 and mixed and not _PLACEHOLDER.search(value)
