"""Taking the credentials out of addresses, so that a sandbox may be told them."""

import re

from fleet.secrets.values import looks_generated

# A comma or a bar ends an address, as in GOPROXY's list. In a query it does so only before that list's next item.
_URL = re.compile(
    r'(?P<scheme>[a-zA-Z][\w+.-]*://)(?P<login>[^\s/]*@)?(?P<host>[^\s/?#,|"]*)(?P<path>[^\s?,|"]*)'
    r'(\?((?![,|](\w+://|direct\b|off\b))[^\s"])*)?'
)
_LOGIN_WITH_SLASH = re.compile(r"(?<=://)[^\s/:@\[]*:(?!\d+/|//)(?:(?!://)[^\s@])*@")
_SHORTEST_TOKEN = 16


def without_credentials(text: str) -> str:
    """Return text whose URLs have no login and no query."""
    return _URL.sub(_public_form, _LOGIN_WITH_SLASH.sub("", text))


def without_tokens(text: str) -> str:
    """Return text without credentials, even in a URL's path, where some package registries take them.

    Such a part becomes `withheld`. The address then fails, where leaving it out would send a private package's name
    to the public registry.
    """
    return _URL.sub(_with_plain_path, without_credentials(text))


def _public_form(url: re.Match[str]) -> str:
    if url["scheme"] == "file://":
        return url[0]
    user = "git@" if url["login"] == "git@" else ""
    return f"{url['scheme']}{user}{url['host']}{url['path']}"


def _with_plain_path(url: re.Match[str]) -> str:
    if url["scheme"] == "file://":
        return url[0]
    path = "/".join("withheld" if _is_token(part) else part for part in url["path"].split("/"))
    return url[0].removesuffix(url["path"]) + path


def _is_token(part: str) -> bool:
    return len(part) >= _SHORTEST_TOKEN and looks_generated(part)
