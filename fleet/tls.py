"""Which certificates the desk's own HTTP clients trust."""

import ssl
from functools import cache

import httpx


@cache
def ssl_context() -> ssl.SSLContext:
    """Return a context that trusts what httpx does, and the system's store, which is where a company's CA is.

    All requests share it, since loading the certificates is slow.
    """
    context = httpx.create_ssl_context()
    context.load_default_certs()
    return context
