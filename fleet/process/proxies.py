"""The variables by which programs on this machine find its proxy, and the certificates that it trusts."""

import os
from collections.abc import Mapping
from pathlib import Path

_PROXY_VARIABLES = ("HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "http_proxy", "https_proxy", "all_proxy")
_BYPASS_VARIABLES = ("NO_PROXY", "no_proxy")
_LOOPBACKS = ("localhost", "127.0.0.1", "::1")
_SWITCHES = ("NODE_USE_ENV_PROXY", "NODE_USE_SYSTEM_CA", "UV_NATIVE_TLS")
_CERTIFICATE_VARIABLES = (
    "SSL_CERT_FILE",
    "SSL_CERT_DIR",
    "AWS_CA_BUNDLE",
    "CARGO_HTTP_CAINFO",
    "CODEX_CA_CERTIFICATE",
    "CURL_CA_BUNDLE",
    "GIT_SSL_CAINFO",
    "GIT_SSL_CAPATH",
    "NIX_SSL_CERT_FILE",
    "NODE_EXTRA_CA_CERTS",
    "NPM_CONFIG_CAFILE",
    "npm_config_cafile",
    "PIP_CERT",
    "REQUESTS_CA_BUNDLE",
)


def addresses(env: Mapping[str, str]) -> dict[str, str]:
    """Return the URL of each proxy that `env` sets, by its variable. Clients take a bare `host:port` for HTTP."""
    proxies = {name: env[name] for name in _PROXY_VARIABLES if env.get(name)}
    return {name: value if "://" in value else f"http://{value}" for name, value in proxies.items()}


def owners_variables() -> dict[str, str]:
    """Return the proxy and certificate variables that are set in this process."""
    names = (*_PROXY_VARIABLES, *_BYPASS_VARIABLES, *_SWITCHES, *_CERTIFICATE_VARIABLES)
    return {name: os.environ[name] for name in names if name in os.environ}


def variables() -> dict[str, str]:
    """Return the proxy and certificate variables that every job gets.

    The loopback is kept from the proxy, which would take a suite's request for its own server to the machine's.
    """
    found = owners_variables()
    if addresses(found):
        listed = [host.strip() for name in _BYPASS_VARIABLES for host in found.get(name, "").split(",")]
        hosts = dict.fromkeys(filter(None, [*listed, *_LOOPBACKS]))
        found |= dict.fromkeys(_BYPASS_VARIABLES, "*" if "*" in hosts else ",".join(hosts))
    return found


def certificate_paths(env: Mapping[str, str]) -> list[Path]:
    """Return the files and folders of certificates that `env` names. SSL_CERT_DIR may list several."""
    return [Path(path) for name in _CERTIFICATE_VARIABLES for path in env.get(name, "").split(os.pathsep) if path]
