"""Reading a request's path and body, for the phone page and the remote gate alike."""

from urllib.parse import unquote, urlsplit

from starlette.requests import Request


def path_prefix(url: str | None) -> str:
    """Return the path that the desk is published under, without a final slash."""
    return unquote(urlsplit(url or "").path).rstrip("/")


def without_prefix(path: str, prefix: str) -> str:
    """Return a request's path without the desk's prefix, which a proxy may or may not have taken off already."""
    if path == prefix:
        return "/"
    if path.startswith(f"{prefix}/"):
        return path.removeprefix(prefix)
    return path


async def read_body(request: Request, limit: int) -> bytes | None:
    """Return the request's body, or None as soon as it proves longer than `limit` bytes."""
    data = bytearray()
    async for chunk in request.stream():
        data += chunk
        if len(data) > limit:
            return None
    return bytes(data)
