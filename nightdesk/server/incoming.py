"""What the phone page and the remote gate both do with a request."""

from urllib.parse import unquote, urlsplit

from starlette.requests import Request


def prefix_of(url: str | None) -> str:
    """The path that the desk is published under, without a final slash."""
    return unquote(urlsplit(url or "").path).rstrip("/")


def route(path: str, prefix: str) -> str:
    """A proxy may or may not have taken the prefix off."""
    return (path.removeprefix(prefix) or "/") if f"{path}/".startswith(f"{prefix}/") else path


async def body(request: Request, limit: int) -> bytes | None:
    """None as soon as it is longer than `limit`."""
    data = bytearray()
    async for chunk in request.stream():
        data += chunk
        if len(data) > limit:
            return None
    return bytes(data)
