"""Which server a channel's note goes to."""

from urllib.parse import urlsplit

from fleet.errors import DeskError
from nightdesk.delivery import url_secrets
from nightdesk.delivery.channels import NotifyChannel

# Apprise's services whose URL names a server. In most others a token stands where the host would.
_SELF_HOSTED = ("ntfy", "gotify", "json", "form", "xml", "apprise", "mmost")


def server_url(channel: str) -> str | None:
    """Return the http(s) address of a channel's server, or None if it is not known. Nothing is contacted."""
    try:
        service = NotifyChannel(name="", url=channel).service()
        scheme = urlsplit(url_secrets.expand(channel)).scheme.removesuffix("s")
    except (DeskError, ValueError):
        return None
    if getattr(service, "mode", None) == "cloud" and scheme == "ntfy":
        return str(getattr(service, "cloud_notify_url", "")) or None
    if scheme in _SELF_HOSTED:
        port = f":{service.port}" if service.port else ""
        return f"{'https' if service.secure else 'http'}://{service.host}{port}"
    fixed_address = getattr(service, "notify_url", None)
    return fixed_address if isinstance(fixed_address, str) else None
