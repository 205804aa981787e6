"""Telling a credential from an ordinary setting, by its name and its look."""

import re
from typing import NamedTuple

SHORTEST_SECRET = 6

_SECRET_NAME = r"token|secret|pass(w|phr|code|$|_)|pwd|(^|_)pw$|credential|auth($|_|oriz)|cookie|.key(s?$|_)"
# Names of values that are published, or that only describe a secret or point to it.
_PUBLIC_NAME = (
    r"public|publishable|bypass|tokeniz|(cache|sort|primary|foreign|partition|routing)_?key"
    r"|(^|_)(file|path|dir|home|sock|host|domain|user|(user)?name|email|type|method|mode|provider|backend|header|scopes?"
    r"|region|prefix|algorithm|version|model|image|tag|branch|sha|commit|rev|flags|opts|options|ttl|timeout|at|in)$"
)
# Names of settings about a secret. Only a value that looks generated counts there.
_SETTING_NAME = (
    r"(^|_)(max|min|input|output|thinking|num)_tokens|askpass|pass_?thr"
    r"|_(audience|realm|issuer|tenant|hasher|manager|store|samesite|expiry|lifetime|age|length|limit|budget|policy"
    r"|strategy|scheme|format|encoding|env|var|rounds|iterations|seconds|ms)$"
)
# What services ship with and tutorials use. Everyone knows these, and they are everyday words in code.
_WELL_KNOWN = (
    r"(my|test|dev)?[-_]?(postgres(ql)?|mysql|mariadb|mongo(db)?|redis|rabbitmq|elastic|minio(admin)?|oracle|docker"
    r"|admin(istrator)?|root|guest|user(name)?|passw(or)?d|secret|token|api[-_]?key|database|default|example|test(ing)?"
    r"|develop(ment|er)|production|staging|local(host)?|change[-_]?(me|it)|dummy|placeholder|unused|(dis|en)abled"
    r"|required|optional|always|bearer|string|undefined|keyring|x-oauth-basic|x-access-token|__token__|1?2345678?9?0?|123456)"
)
_REFERENCE = r"\$\{.*\}|\$\(.*\)|\$[A-Z_]+|\{\{.*\}\}|<[\w -]+>|%\(?\w+(%|\)s)|(.)\2*"
_VERSION = r"[\^~<>=v]*\d+\.\d+(\.[\dx*][\w.+-]*)?"
_PATH = r"(~|\.{1,2})?/[\w.@ -]*(/[\w.@+ -]*)*(:/[\w./@+-]*)*"
_GLOB = r"(\*\.)?[a-z\d][a-z\d./:_-]*((?<=[./:])\*)?"
_UUID = r"[0-9a-fA-F]{8}(-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}"


class Secret(NamedTuple):
    """A credential's value, and the words by which a message names it."""

    value: str
    label: str


def is_secret_name(name: str) -> bool:
    """Whether a variable's or a key's name says that its value is a credential."""
    words = _snake_case(name)
    return bool(re.search(_SECRET_NAME, words)) and not re.search(_SETTING_NAME, words) and not is_public_name(name)


def is_public_name(name: str) -> bool:
    """Whether a name says that its value is no credential, however it looks."""
    return bool(re.search(_PUBLIC_NAME, _snake_case(name)))


def is_worth_hiding(value: str) -> bool:
    """Whether a credential is neither too short to find, nor a well-known default, a reference or a version."""
    if len(value) < SHORTEST_SECRET:
        return False
    return not (re.fullmatch(_WELL_KNOWN, value, re.IGNORECASE) or re.fullmatch(f"{_REFERENCE}|{_VERSION}", value))


def is_location(value: str) -> bool:
    """Whether a value is a URL or a path. Base64 may start with a slash too, but is not made of words."""
    if re.match(r"[a-zA-Z][\w+.:-]*://", value):
        return True
    if not re.fullmatch(_PATH, value):
        return False
    return bool(re.search(r"^[~.]|^/[A-Z]?[a-z]+(/|$)|\.\w+$", value))


def looks_generated(value: str) -> bool:
    """Whether a value looks like a generated token or password, and not like words, a version or a host's name."""
    if len(value) < 8 or re.search(r"\s", value):
        return False
    if "*" in value and all(re.fullmatch(_GLOB, part) for part in value.split(",")):  # as in NO_PROXY or GOPRIVATE
        return False
    if re.search(_UUID, value) or (_switches(value) >= 5 and not re.search(r"\.[a-z]{2,}(:\d+)?$", value)):
        return True
    if _switches(value) and re.search(r"[!#$%^&*?]", value):
        return True
    return any(_is_random_word(word) for word in re.findall(r"[A-Za-z0-9]{8,}", value))


def _is_random_word(word: str) -> bool:
    switches = _switches(word)
    case_changes = len(re.findall(r"[a-z][A-Z]", word))
    if switches >= 3 or (case_changes >= 3 and case_changes * 5 >= len(word)):
        return True
    if len(word) >= 12 and switches and case_changes:
        return True
    return len(word) >= (16 if switches else 24) and (switches > 0 or not case_changes)


def _switches(text: str) -> int:
    """Count the places where a letter and a digit meet."""
    return len(re.findall(r"(?<=[A-Za-z])\d|(?<=\d)[A-Za-z]", text))


def _snake_case(name: str) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])|[-. ]", "_", name).lower()
