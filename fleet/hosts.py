"""Telling this machine's own addresses from others."""

import ipaddress


def is_loopback(host: str) -> bool:
    """Whether a host name or address means this machine. An IPv6 address may be in brackets."""
    try:
        return ipaddress.ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return host == "localhost"
