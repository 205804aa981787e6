"""Forges, recognised from a remote's address."""

import re
from collections.abc import Mapping

from fleet.config import settings
from fleet.forges.address import parse
from fleet.forges.interface import Forge, ForgeError
from fleet.forges.token import Token

_API_ROOT = re.compile(r"https?://([\w.-]+|\[[\da-fA-F:]+\])(:\d{1,5})?(/[^\s?#]*)?")


def connect(remote_url: str, configured: Mapping[str, settings.ForgeSettings]) -> Forge | None:
    """None for a remote that is a plain git repository. Makes no request, and fetches no token."""
    if (remote := parse(remote_url)) is None:
        return None
    sections = {key.lower(): section for key, section in configured.items()}
    key = next((key for key in remote.keys if key in sections), remote.place if remote.is_http else remote.host)
    section = sections.get(key, settings.ForgeSettings())
    if section.kind == "none":
        return None

    from fleet.forges.registry import KINDS, recognise  # httpx is slow to import

    token = Token(key, section)
    if not (kind := section.kind or recognise(remote.host)):
        raise ForgeError(
            f"cannot tell which forge {key} is; under {token.where}, "
            f"set `kind` to {', '.join(KINDS)}, or to none to push branches only"
        )
    if section.api and not _API_ROOT.fullmatch(section.api):
        raise ForgeError(f"`api` under {token.where} must be an http(s) address with no user, password or query")
    return KINDS[kind](remote, section.api, token)
