"""Forges, such as GitHub: `connect` returns the one that a remote's address points to."""

import re
from collections.abc import Mapping

from fleet.config.settings import ForgeSettings
from fleet.forges.address import RemoteAddress, parse
from fleet.forges.interface import Forge, ForgeError
from fleet.forges.registry import KINDS, recognise
from fleet.forges.token import ForgeToken

_API_ROOT = re.compile(r"https?://([\w.-]+|\[[\da-fA-F:]+\])(:\d{1,5})?(/[^\s?#]*)?")


def connect(remote_url: str, configured: Mapping[str, ForgeSettings]) -> Forge | None:
    """Return the forge behind a remote, or None for a plain git repository. Makes no request, and fetches no token."""
    remote = parse(remote_url)
    if remote is None:
        return None
    key, section = _find_section(remote, configured)
    if section.kind == "none":
        return None
    token = ForgeToken(key, section)
    kind = section.kind or recognise(remote.host)
    if not kind:
        raise ForgeError(
            f"cannot tell which forge {key} is; under {token.where}, "
            f"set `kind` to {', '.join(KINDS)}, or to none to push branches only"
        )
    if section.api and not _API_ROOT.fullmatch(section.api):
        raise ForgeError(f"`api` under {token.where} must be an http(s) address with no user, password or query")
    adapter = KINDS[kind].load_adapter()
    return adapter(remote, section.api, token)


def _find_section(remote: RemoteAddress, configured: Mapping[str, ForgeSettings]) -> tuple[str, ForgeSettings]:
    """Return the remote's key under `forges:` and its settings. Where it has none: a key to suggest, and defaults."""
    sections = {key.lower(): section for key, section in configured.items()}
    for key in remote.keys:
        if key in sections:
            return key, sections[key]
    suggested_key = remote.place if remote.is_http else remote.host
    return suggested_key, ForgeSettings()
