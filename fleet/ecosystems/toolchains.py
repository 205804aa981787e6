"""Giving a checkout the toolchains that the owner's version managers would choose in their clone."""

import os
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

import tomli_w

from fleet.ecosystems.folder import Folder, table

_NODE_PINS = (".nvmrc", ".node-version")
_MISE_PINS = ("mise.toml", ".mise.toml", "mise.local.toml", ".mise.local.toml")
# Files that choose a version for their own folder and all below it.
PINS = (".python-version", ".tool-versions", "rust-toolchain", "rust-toolchain.toml", *_NODE_PINS, *_MISE_PINS)
_MISE_SETTINGS = ("idiomatic_version_file_enable_tools", "legacy_version_file")
COREPACK_DEFAULTS = "lastKnownGood.json"
_LONGEST_PIN = 4096
_MOST_ALIAS_STEPS = 4


class Toolchains(NamedTuple):
    """What a checkout's programs need. `first` and `last` go on PATH, and `files` has texts by their place in HOME."""

    first: list[Path]
    last: list[Path]
    variables: dict[str, str]
    files: dict[str, str]
    reads: list[Path]


def pins_of(clone: Path) -> dict[str, str]:
    """Return the text of each pin that holds in the owner's clone, tracked or not, by its name."""
    clone = clone.resolve()
    pins: dict[str, str] = {}
    for folder in (*reversed(clone.parents), clone):
        pins |= {name: text for name in PINS if (text := _read_pin(folder, name))}
    overrides = table(Folder(_place("RUSTUP_HOME", ".rustup")).toml("settings.toml"), "overrides")
    if str(clone) in overrides:
        pins["rust-toolchain"] = f"{overrides[str(clone)]}\n"
    return pins


def choose(checkout: Path, owners_pins: Mapping[str, str]) -> Toolchains:
    """Return the toolchains for a checkout in which nothing has run. Its own pins outrank the owner's."""
    pins = {name: _read_pin(checkout, name) or owners_pins.get(name, "") for name in PINS}
    config = _place("XDG_CONFIG_HOME", ".config")
    data = _place("XDG_DATA_HOME", ".local/share")
    mise = _place("MISE_DATA_DIR", data / "mise")
    asdf = _place("ASDF_DATA_DIR", ".asdf")
    first = _node_folder(pins[".nvmrc"] or pins[".node-version"], data)
    variables = {}
    if (mise / "shims").is_dir():
        variables = {"MISE_DATA_DIR": str(mise), "MISE_TRUSTED_CONFIG_PATHS": str(checkout.parent)}
        if any(pins[name] for name in (*_MISE_PINS, ".tool-versions")):
            first.append(mise / "shims")
    elif (asdf / "shims").is_dir() and pins[".tool-versions"]:
        first.append(asdf / "shims")
    files = {
        ".config/mise/config.toml": _mise_tools(config / "mise", "config.toml"),
        # uv looks no higher than the project, and then here.
        ".config/uv/.python-version": pins[".python-version"] or Folder(config / "uv").text(".python-version"),
    }
    home = Path.home()
    reads = [home / ".asdfrc", _place("VOLTA_HOME", ".volta") / "tools", *home.glob("sdk/go1*")]
    uv_pythons = _place("UV_PYTHON_INSTALL_DIR", data / "uv/python").glob("*-*/bin")
    last = _newest_first(folder for folder in uv_pythons if not folder.parent.is_symlink())
    return Toolchains(first, last, variables, {place: text for place, text in files.items() if text}, reads)


def corepack_defaults() -> str:
    """Return the file in which corepack keeps the versions for projects that pin none."""
    return _corepack().text(COREPACK_DEFAULTS)


def corepack_installs(checkout: Path) -> dict[str, Path]:
    """Return the package managers that a checkout may use and the owner's corepack has, by their place in its home."""
    project = Folder(checkout)
    if not project.has("package.json"):
        return {}
    corepack = _corepack()
    name, _, version = str(project.json("package.json").get("packageManager", "")).partition("@")
    versions = {name: version} if name else corepack.json(COREPACK_DEFAULTS)
    places = [f"v1/{name}/{str(version).partition('+')[0]}" for name, version in versions.items()]
    plain = [place for place in places if re.fullmatch(r"v1/[a-z]+/\d[\w.-]*", place)]
    return {place: corepack.root / place for place in plain if (corepack.root / place).is_dir()}


def _corepack() -> Folder:
    return Folder(_place("COREPACK_HOME", _place("XDG_CACHE_HOME", ".cache") / "node/corepack"))


def _read_pin(folder: Path, name: str) -> str:
    if (folder / name).is_symlink():  # A repository's link could lead to any file of the owner's.
        return ""
    if name in _MISE_PINS:
        return _mise_tools(folder, name)
    lines = Folder(folder).text(name)[:_LONGEST_PIN].splitlines(keepends=True)
    return "".join(line for line in lines if not line.startswith("#"))


def _mise_tools(folder: Path, name: str) -> str:
    """Return a config of mise with only its versions. The rest, such as `[env]`, often holds credentials."""
    config = Folder(folder).toml(name)
    versions = {}
    for tool, wanted in table(config, "tools").items():
        choices = wanted if isinstance(wanted, list) else [wanted]
        versions[tool] = [table(choice).get("version", "latest") if table(choice) else choice for choice in choices]
    settings = {key: value for key, value in table(config, "settings").items() if key in _MISE_SETTINGS}
    return tomli_w.dumps({"tools": versions, "settings": settings}) if versions or settings else ""


def _node_folder(pin: str, data: Path) -> list[Path]:
    """Return the programs' folder of the newest Node from nvm or fnm that fits a pin, if there is one."""
    nvm = _place("NVM_DIR", ".nvm")
    wanted = pin.strip()
    for _ in range(_MOST_ALIAS_STEPS):
        if re.fullmatch(r"(lts/)?[a-z*]+", wanted) and wanted != "node":
            wanted = Folder(nvm / "alias").text(wanted).strip()
    if not re.fullmatch(r"node|v?\d+(\.\d+){0,2}", wanted):
        return []
    start = "v" if wanted == "node" else f"v{wanted.removeprefix('v')}."
    from_nvm = {folder.name: folder / "bin" for folder in nvm.glob("versions/node/v*")}
    fnm_folders = _place("FNM_DIR", data / "fnm").glob("node-versions/v*")
    installed = {folder.name: folder / "installation/bin" for folder in fnm_folders} | from_nvm
    fitting = [version for version in installed if f"{version}.".startswith(start)]
    return [installed[max(fitting, key=_numbers_in)]] if fitting else []


def _newest_first(folders: Iterable[Path]) -> list[Path]:
    return sorted(folders, key=lambda folder: _numbers_in(folder.parent.name), reverse=True)


def _numbers_in(name: str) -> list[int]:
    return [int(number) for number in re.findall(r"\d+", name)]


def _place(variable: str, usual: str | Path) -> Path:
    """Return the folder that a variable names, or else the usual one, which starts at HOME."""
    return Path(os.environ.get(variable) or Path.home() / usual)
