"""Picking the credentials out of a variable's value, or out of the text of a settings file in any usual format."""

import base64
import json
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import lru_cache
from itertools import islice
from urllib.parse import unquote

from fleet.secrets import shapes
from fleet.secrets.values import Secret, is_location, is_public_name, is_secret_name, is_worth_hiding, looks_generated

MOST_SECRETS = 2000  # in one file or variable

_QUOTED = r""""(?P<double>(?:[^"\\\n]|\\.)*+)"|'(?P<single>(?:[^'\n]|'')*+)'"""
_NAME = r"(?<![\w.-])(?P<name>[\w.-]{1,80}+)"
# The value is only looked ahead at, since it may hold further pairs.
_PAIR = rf"""{_NAME}["']?[ \t]*[:=][ \t]*(?:[|>][-+]?\s+)?(?=(?:{_QUOTED}|(?P<bare>[^\s"'][^\n]{{0,4096}})))"""
_SPACED_PAIR = rf"(?<!\S)(?P<name>password|_auth\w*|--[\w-]+)\s+(?:{_QUOTED}|(?P<bare>[^\s=:-]\S*))"
_XML_ELEMENT = r"<(?P<name>[\w.-]+)>\s*+(?P<value>[^<\n]+)"
_XML_ATTRIBUTES = r'(?:key|name)="(?P<name>[\w.-]+)"\s+value="(?P<value>[^"]+)"'
_URL = r"""(?<![\w+])(?P<scheme>[\w+]++)://(?:(?P<login>[^\s/"]*|[^\s/":]*:(?!\d+/)[^\s"@]{,200})@)?(?P<rest>[^\s"'<>,]*)"""
_LOGIN_WITHOUT_SCHEME = r"[\w.-]+[:/](?P<password>[^\s/]\S*)@(?:tcp\(|unix\(|/|(?!sha\d+:)[\w.-]+[:/])"
_PGPASS_LINE = r"(?m)^[^:\s]+:(?:\d+|\*):[^:\s]+:[^:\s]+:(\S+)$"
_AUTHORIZATION = r"\b(?:[Bb]earer|Basic|[Tt]oken) +([\w.~+/=-]{8,})"
# A variable's or a field's name where a credential would stand, or a tokenizer's marker.
_NAME_OF_A_SECRET = (
    r"([A-Z]+_)+(TOKEN|KEY|SECRET|PASSWORD)|(access|refresh|client|id|auth)_(token|secret)"
    r"|(self|this|secrets|github|config|settings)\.[A-Za-z_]+|<\|\w+\|>|\[[A-Z]+\]"
)
_SECRET_IN_PATH = r"hook|notify|ntfy|heartbeat|(?<![a-z])(ping|secret|token|key)(?![a-z])"


def in_variables(variables: Mapping[str, str]) -> list[Secret]:
    """Return the credentials in variables, whatever their names: whole values, and the passwords inside them."""
    found = []
    for name, value in sorted(variables.items()):
        found += _labelled(_in_variable(name, value.strip()), f"the value of {name}")
    return found


def in_file(name: str, text: str, label: str) -> list[Secret]:
    """Return the credentials in the text of a file that is called `name`."""
    return _labelled(_in_file(name, text), label)


def _in_file(name: str, text: str) -> Iterator[str]:
    yield from _in_text(text)
    if re.search(r"^\.env|\.env$", name):
        for pair in re.finditer(_PAIR, text):
            for reading in _values_of(pair):
                yield from _in_variable(pair["name"], reading)
    if len(text.split()) == 1 and not re.search(r"^[\[{<]|[=:][^=\s]", text):
        yield from _in_variable(name.partition(".")[0] or name, text.strip())
    if "pgpass" in name:
        yield from (re.sub(r"\\(.)", r"\1", password) for password in re.findall(_PGPASS_LINE, text))


def _labelled(values: Iterator[str], label: str) -> list[Secret]:
    first_values = islice(filter(is_worth_hiding, values), MOST_SECRETS)
    return [Secret(value, label) for value in dict.fromkeys(first_values)]


def _in_variable(name: str, value: str) -> Iterator[str]:
    yield from _in_text(value, name)
    login = re.match(_LOGIN_WITHOUT_SCHEME, value)
    if login:
        yield login["password"]
    if is_location(value) or is_public_name(name) or value.startswith(("{", "-----")):
        return
    says_so = re.fullmatch(r"(?i)(?=.*(secret|token|passw))[\w-]{12,}", value)
    if is_secret_name(name) or name.upper() == "KEY" or says_so or looks_generated(value):
        yield value
        yield from _basic_password(value)
        # Runners indent a value's lines, or keep only the first few. A list of keys is used one at a time.
        yield from (part for part in re.split(r"[\s,:]+", value) if len(part) >= 16 and looks_generated(part))


def _in_text(text: str, name: str = "") -> Iterator[str]:
    for url in re.finditer(_URL, text):
        yield from _in_url(url, name)
    for pattern in (_PAIR, _SPACED_PAIR):
        for pair in re.finditer(pattern, text):
            if pattern == _SPACED_PAIR and _is_in_a_sentence(pair):
                continue
            if is_secret_name(pair["name"]) or pair["name"].lower() in ("key", "sig"):
                yield from _in_pair(pair["name"], _values_of(pair))
    for pattern in (_XML_ELEMENT, _XML_ATTRIBUTES):
        for pair in re.finditer(pattern, text):
            if is_secret_name(pair["name"]):
                yield from _in_pair(pair["name"], [_without_entities(pair["value"].strip())])
    for token in re.findall(_AUTHORIZATION, text):
        if looks_generated(token):
            yield token
            yield from _basic_password(token)
    data = text.encode(errors="replace")
    for match in shapes.find(data):
        yield from shapes.telling_parts(data[match.start : match.end])


def _is_in_a_sentence(pair: re.Match[str]) -> bool:
    """Whether "password" is a word of prose, as in "your password before", and not a key of a .netrc."""
    is_before_a_word = re.fullmatch(r"[a-z]+[.,]?", pair["bare"] or "")
    return pair["name"] == "password" and bool(is_before_a_word) and not _is_netrc(pair.string)


@lru_cache(maxsize=1)
def _is_netrc(text: str) -> bool:
    return bool(
        re.search(r"(?m)^[ \t]*(machine\s+\S+\s+(login|password|account)|default\s+login|password\s+\S+\s*$)", text)
    )


def _in_pair(name: str, values: list[str]) -> Iterator[str]:
    """Yield the credentials among the readings of one pair's value. Only a password is often made of words."""
    is_password = re.search(r"(?i)(pass(w(or)?d|phrase)?|pwd|secret|token|(api|secret|access).?key)$", name)
    for value in values:
        is_structure = re.match(r"-----|[\[{(]\s*([\"'\[\]{}]|$)|[\w.]+\(.*\)|(os\.|process\.)?env\b", value)
        is_prose = " " in value and not (re.fullmatch(r"(?i)pass(word|phrase)", name) and "assword" not in value)
        is_reference = re.fullmatch(_NAME_OF_A_SECRET, value)
        if is_structure or is_prose or is_reference or is_location(value):
            continue
        is_random = looks_generated(value) and not (name.lower() == "key" and re.search(r"[.:]", value))
        if is_password or is_random:
            yield value
            yield from _basic_password(value)


def _values_of(pair: re.Match[str]) -> list[str]:
    """Return each way to read a pair's value. One without quotes ends with its line, or at a separator."""
    if pair["double"] is not None:
        with suppress(ValueError):
            return [json.loads(f'"{pair["double"]}"'), pair["double"]]
        return [pair["double"]]
    if pair["single"] is not None:
        return [pair["single"].replace("''", "'")]
    whole = re.split(r"\s#", pair["bare"])[0].strip()
    first = re.split(r"\s+[\w-]+[=:]|\s+-|[;&,]\s*[\w ]+[=:]|[;,]$|\s\}|[\"'][,}\s]*$", whole)[0]
    return [first, unquote(first)]


def _in_url(url: re.Match[str], name: str) -> Iterator[str]:
    """Yield a URL's password, a token in the place of its user, and the token in a web hook's path."""
    user, _, password = (url["login"] or "").partition(":")
    host, *segments = re.split(r"[?#]", url["rest"])[0].split("/")
    if password not in (user, *segments) or looks_generated(password):
        yield from (password, unquote(password))
    if looks_generated(user) and (len(user) >= 16 or not password):
        yield user
    is_notifier = re.search(r"(?i)notify", name)  # Apprise's URLs have tokens in the place of the host too.
    if is_notifier and "." not in host:
        segments.append(host)
    is_secret_path = re.search(_SECRET_IN_PATH, f"{name} {url[0]}", re.IGNORECASE)
    for segment in segments:
        is_token = re.fullmatch(r"(?=.*[a-z])(?=.*[A-Z])(?=.*\d)[A-Za-z0-9]{20,}", segment)
        if is_token or (is_secret_path and re.fullmatch(r"[\w:=-]{12,}", segment) and looks_generated(segment)):
            yield segment


def _basic_password(value: str) -> Iterator[str]:
    """Yield the password in a value that is `user:password` in base64, as npm and Docker keep it."""
    with suppress(ValueError):
        login = re.fullmatch(r"[\w.@-]*:([!-~]+)", base64.b64decode(value, validate=True).decode())
        if login:
            yield login[1]


def _without_entities(text: str) -> str:
    from html import unescape  # Its table is slow to load, and few files are XML.

    return unescape(text)
