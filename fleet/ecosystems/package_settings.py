"""The owner's settings for package managers, such as mirrors, in a form that a sandbox may see.

Only settings that are listed here are taken, so a credential under a name that nobody foresaw stays behind.
"""

import os
import re
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import tomli_w
import yaml

from fleet.ecosystems.folder import Folder, parse_ini
from fleet.secrets.urls import without_credentials, without_tokens

_PIP = (
    r"(extra-)?index-url|find-links|no-index|trusted-host|cert|proxy|(default-)?timeout|retries|prefer-binary"
    r"|(only|no)-binary|disable-pip-version-check|uploaded-prior-to"
)
_UV = (
    r"(extra-)?index-url|(default-)?index|index-strategy|find-links|no-index|native-tls|system-certs|exclude-newer"
    r"|(allow-)?insecure-host|python-(preference|downloads|install-mirror)|http-(timeout|retries)"
)
_NPM = (
    r"(@[\w.-]+:)?registry|cafile|strict-ssl|(https?-)?proxy|no-?proxy|fetch-(timeout|retries)|network-timeout"
    r"|legacy-peer-deps|ignore-scripts|min(imum)?-release-age|nodedir|disturl|audit|fund|update-notifier"
)
_GO = (
    r"GO(PROXY|PRIVATE|NOPROXY|SUMDB|NOSUMDB|INSECURE|VCS|FLAGS|TOOLCHAIN|EXPERIMENT|AMD64|ARM64)"
    r"|CGO_(ENABLED|[A-Z]+FLAGS)|CC|CXX"
)
_CARGO = (
    r"source\..+\.(replace-with|registry|local-registry|directory)|registries\..+\.(index|protocol)|registry\.default"
    r"|http\.(cainfo|proxy|timeout|check-revoke|multiplexing)|net\.(retry|git-fetch-with-cli)|resolver\..+"
)
_POETRY = r"repositories\..+\.url|(installer|solver|requests)\..+|virtualenvs\.use-poetry-python"
_YARN = (
    r"(npmScopes\..+\.)?npmRegistryServer|https?Proxy|(httpsC|c)aFilePath|enable(StrictSsl|Scripts|Telemetry)"
    r"|unsafeHttpWhitelist|http(Timeout|Retry)|npmMinimalAgeGate"
)
_TOOLCHAIN_VARIABLES = r"(PYENV_ROOT|NVM_DIR|FNM_DIR|VOLTA_HOME|RUSTUP_HOME|ASDF_(DATA_)?DIR|MISE_DATA_DIR)"
_VARIABLES = re.compile(
    "|".join(
        [
            f"PIP_({_PIP})|UV_({_UV})|NPM_CONFIG_({_NPM})".replace("-", "_"),
            r"POETRY_(REPOSITORIES_\w+_URL|(INSTALLER|SOLVER|REQUESTS)_\w+)",
            r"COREPACK_(NPM_REGISTRY|DEFAULT_TO_LATEST|ENABLE_NETWORK)|YARN_(REGISTRY|NPM_REGISTRY_SERVER)",
            r"CARGO_(REGISTRIES_\w+_(INDEX|PROTOCOL)|HTTP_(PROXY|TIMEOUT)|NET_RETRY)|RUSTUP_AUTO_INSTALL",
            _GO,
            _TOOLCHAIN_VARIABLES,
        ]
    ),
    re.IGNORECASE,
)
# Where the owner has moved a settings file. Without a sandbox, a program reads the real one.
_PLACE_VARIABLES = re.compile(
    r"XDG_CONFIG_HOME|PIP_CONFIG_FILE|UV_CONFIG_FILE|NPM_CONFIG_USERCONFIG|POETRY_CONFIG_DIR|GOENV", re.IGNORECASE
)
_LINE = re.compile(r"""\s*"?(?P<key>[^\s="]+)"?\s*[=\s]\s*(?P<value>.*)""")
_BARE_LOGIN = re.compile(r"""^(["']?)[^\s/@]*:[^\s/]*@""")  # as in a proxy's `user:password@host`
_LINKER_FLAGS = re.compile(r"""(["'])--?ldflags=.*?\1|--?ldflags=\S*""")  # which can compile a key in
_CERTIFICATE_KEY = re.compile(r"(.*[._])?(cert|cafile|cainfo|(https)?cafilepath)", re.IGNORECASE)


class PackageSettings(NamedTuple):
    """`files` has each text by its place in HOME. `values` are all that is set, and may name a local mirror."""

    variables: dict[str, str]
    files: dict[str, str]
    values: list[str]
    certificates: list[Path]


def variables() -> dict[str, str]:
    """Return this process's variables for package managers and toolchains, without credentials."""
    return {name: _public(value) for name, value in os.environ.items() if _VARIABLES.fullmatch(name)}


def place_variables() -> dict[str, str]:
    """Return this process's variables that say where settings files are."""
    return {name: value for name, value in os.environ.items() if _PLACE_VARIABLES.fullmatch(name)}


def pip_settings() -> dict[str, str]:
    """Return pip's settings by their long options' names, from its files and variables."""
    settings = read()
    found: dict[str, str] = {}
    for place in (".pip/pip.conf", ".config/pip/pip.conf"):
        sections = parse_ini(settings.files.get(place, ""))
        found |= sections.get("global", {}) | sections.get("install", {})
    found |= {name[len("PIP_") :]: value for name, value in settings.variables.items() if name.startswith("PIP_")}
    return {key.lower().replace("_", "-"): " ".join(value.split()) for key, value in found.items()}


def read() -> PackageSettings:
    """Return the settings as they are now. A file that is missing or malformed gives none."""
    home = Path.home()
    config = _place("XDG_CONFIG_HOME", home / ".config")
    cargo = _place("CARGO_HOME", home / ".cargo")
    cargo_file = cargo / "config" if (cargo / "config").exists() else cargo / "config.toml"
    poetry = _place("POETRY_CONFIG_DIR", config / "pypoetry")
    uv_keys = rf"(pip\.)?({_UV})|index\.(name|url|default|explicit|format)"
    copier = _Copier()
    texts = {
        ".pip/pip.conf": copier.ini(home / ".pip/pip.conf", _PIP),
        ".config/pip/pip.conf": copier.ini(_place("PIP_CONFIG_FILE", config / "pip/pip.conf"), _PIP),
        ".config/uv/uv.toml": copier.toml(_place("UV_CONFIG_FILE", config / "uv/uv.toml"), uv_keys),
        ".config/pypoetry/config.toml": copier.toml(poetry / "config.toml", _POETRY),
        ".config/pypoetry/auth.toml": copier.toml(poetry / "auth.toml", r"certificates\..+\.cert"),
        ".npmrc": copier.lines(_place("NPM_CONFIG_USERCONFIG", home / ".npmrc"), _NPM, "{}={}"),
        ".config/pnpm/rc": copier.lines(config / "pnpm/rc", _NPM, "{}={}"),
        ".yarnrc": copier.lines(home / ".yarnrc", _NPM, '"{}" {}'),
        ".yarnrc.yml": copier.yaml(home / ".yarnrc.yml", _YARN),
        ".config/go/env": copier.lines(_place("GOENV", config / "go/env"), _GO, "{}={}"),
        ".cargo/config.toml": copier.toml(cargo_file, _CARGO),
    }
    given = variables()
    settings = [*copier.taken, *given.items()]
    named = [Path(value.strip("\"'")).expanduser() for key, value in settings if _CERTIFICATE_KEY.fullmatch(key)]
    return PackageSettings(
        variables=given,
        files={place: text for place, text in texts.items() if text},
        values=[value for _, value in settings],
        certificates=[path for path in named if _is_public_certificate(path)],
    )


class _Copier:
    """Makes the text of a settings file with only the keys that match a pattern, and notes what it has `taken`."""

    def __init__(self) -> None:
        self.taken: list[tuple[str, str]] = []

    def lines(self, path: Path, keys: str, layout: str) -> str:
        found = filter(None, map(_LINE.fullmatch, Folder(path.parent).text(path.name).splitlines()))
        kept = [(line["key"], line["value"].strip()) for line in found if re.fullmatch(keys, line["key"])]
        return "".join(layout.format(key, self._take(key, value)) + "\n" for key, value in kept)

    def ini(self, path: Path, keys: str) -> str:
        lines = []
        for name, section in Folder(path.parent).ini(path.name).items():
            kept = {key: value for key, value in section.items() if re.fullmatch(keys, key.replace("_", "-"))}
            if kept:
                lines.append(f"[{name}]\n")
            for key, value in kept.items():
                indented = self._take(key, value).replace("\n", "\n  ")
                lines.append(f"{key} = {indented}\n")
        return "".join(lines)

    def toml(self, path: Path, keys: str) -> str:
        return self._dump(tomli_w.dumps, Folder(path.parent).toml(path.name), keys)

    def yaml(self, path: Path, keys: str) -> str:
        with suppress(yaml.YAMLError):
            return self._dump(yaml.safe_dump, yaml.safe_load(Folder(path.parent).text(path.name)), keys)
        return ""

    def _dump(self, dump: Callable[[Any], str], data: Any, keys: str) -> str:
        kept = self._filter(data, "", keys)
        return dump(kept) if kept else ""

    def _filter(self, value: Any, key: str, keys: str) -> Any:
        """Return what is kept of the value at a dotted key, or None."""
        if isinstance(value, dict):
            items = {name: self._filter(item, f"{key}.{name}".lstrip("."), keys) for name, item in value.items()}
            # A name may hold a login too, as that of a git source of Cargo's does.
            return {without_credentials(str(name)): item for name, item in items.items() if item is not None} or None
        if isinstance(value, list):
            elements = [self._filter(item, key, keys) for item in value]
            return [item for item in elements if item is not None] or None
        if not re.fullmatch(keys, key):
            return None
        return self._take(key, value) if isinstance(value, str) else value

    def _take(self, key: str, value: str) -> str:
        public = _public(value)
        self.taken.append((key, public))
        return public


def _public(value: str) -> str:
    return without_tokens(_LINKER_FLAGS.sub("", _BARE_LOGIN.sub(r"\1", value)))


def _place(variable: str, usual: Path) -> Path:
    return Path(os.environ.get(variable) or os.environ.get(variable.lower()) or usual)


def _is_public_certificate(path: Path) -> bool:
    text = Folder(path.parent).text(path.name)
    return "BEGIN CERTIFICATE" in text and "PRIVATE KEY" not in text
