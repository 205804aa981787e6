"""Forges, such as GitHub: `connect` returns the one that a remote's address points to."""

import re
from collections.abc import Mapping

from fleet.config.settings import ForgeSettings
from fleet.forges import ssh_alias
from fleet.forges.address import RemoteAddress, parse
from fleet.forges.interface import Forge, ForgeError
from fleet.forges.registry import KINDS, recognise
from fleet.forges.token import ForgeToken

_API_ROOT = re.compile(r"https?://([\w.-]+|\[[\da-fA-F:]+\])(:\d{1,5})?(/[^\s?#]*)?")


def connect(
    remote_url: str, configured: Mapping[str, ForgeSettings], *, push_url: str = "", ssh_command: str | None = None
) -> Forge | None:
    """Return the forge behind a remote, or None for a plain git repository. Makes no request, and fetches no token.

    `push_url` is where branches go, which may be a fork. `ssh_command` is the clone's `core.sshCommand`.
    """
    written = parse(remote_url)
    if written is None:
        return None
    remote = ssh_alias.resolve(written, ssh_command)
    key, section = _find_section(written, remote, configured)
    if section.kind == "none":
        return None
    token = ForgeToken(key, section)
    kind = section.kind or recognise(remote.host) or recognise(written.host)
    if not kind:
        raise ForgeError(
            f"cannot tell which forge {key} is; under {token.where}, "
            f"set `kind` to {', '.join(KINDS)}, or to none to push branches only"
        )
    if section.api and not _API_ROOT.fullmatch(section.api):
        raise ForgeError(f"`api` under {token.where} must be an http(s) address with no user, password or query")
    adapter = KINDS[kind].load_adapter()
    forge = adapter(remote, section.api, token)
    if push_url != remote_url:
        forge.fork = _find_fork(remote, push_url, ssh_command)
    return forge


def _find_fork(remote: RemoteAddress, push_url: str, ssh_command: str | None) -> RemoteAddress | None:
    """Return the address that is pushed to, if it is another repository on the remote's forge."""
    written = parse(push_url)
    if written is None or len(written.parts) < 2:
        return None
    pushed = ssh_alias.resolve(written, ssh_command)
    # Only the ends of the paths are compared, since an ssh address lacks the forge's sub-path.
    ends = zip(reversed(remote.parts), reversed(pushed.parts), strict=False)
    is_same_repository = all(ours.lower() == theirs.lower() for ours, theirs in ends)
    is_other_server = pushed.host != remote.host or (pushed.is_http and remote.is_http and pushed.site != remote.site)
    return None if is_same_repository or is_other_server else pushed


def _find_section(
    written: RemoteAddress, remote: RemoteAddress, configured: Mapping[str, ForgeSettings]
) -> tuple[str, ForgeSettings]:
    """Return the remote's key under `forges:` and its settings. Where it has none: a key to suggest, and defaults."""
    sections = {key.lower(): section for key, section in configured.items()}
    for key in (*written.keys, *remote.keys):
        if key in sections:
            return key, sections[key]
    suggested_key = remote.place if remote.is_http else remote.host
    return suggested_key, ForgeSettings()
