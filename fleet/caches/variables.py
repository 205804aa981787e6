"""The variables that send each package manager to a project's caches."""

from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple


class _Cache(NamedTuple):
    """A folder of the caches, and where in HOME its tool would keep it."""

    folder: str
    usual_place: str


_ALWAYS = {
    "UV_CACHE_DIR": _Cache("uv", ".cache/uv"),
    "UV_PYTHON_INSTALL_DIR": _Cache("uv-python", ".local/share/uv/python"),
    "PIP_CACHE_DIR": _Cache("pip", ".cache/pip"),
    "POETRY_CACHE_DIR": _Cache("poetry", ".cache/pypoetry"),
    "npm_config_cache": _Cache("npm", ".npm"),
    "COREPACK_HOME": _Cache("corepack", ".cache/node/corepack"),
    "YARN_GLOBAL_FOLDER": _Cache("yarn", ".yarn/berry"),
    "GOMODCACHE": _Cache("go-modules", "go/pkg/mod"),
    "GOCACHE": _Cache("go-builds", ".cache/go-build"),
    "CARGO_HOME": _Cache("cargo", ".cargo/registry"),
}
# npm warns of settings that it does not know, so only pnpm's projects get these. pnpm 11 changed the prefix.
_FOR_PNPM = {
    "npm_config_store_dir": _Cache("pnpm-store", ".local/share/pnpm/store"),
    "pnpm_config_store_dir": _Cache("pnpm-store", ".local/share/pnpm/store"),
    "npm_config_cache_dir": _Cache("pnpm-cache", ".cache/pnpm"),
    "pnpm_config_cache_dir": _Cache("pnpm-cache", ".cache/pnpm"),
    "PNPM_HOME": _Cache("pnpm-home", ".local/share/pnpm"),
}
# Later Yarns read this too, and would then pass over a cache that is committed.
_FOR_YARN_1 = {"YARN_CACHE_FOLDER": _Cache("yarn-1", ".cache/yarn")}


def cache_variables(caches: Path, checkout: Path, named: Collection[str], granted: Collection[Path]) -> dict[str, str]:
    """Return the variables for a checkout whose programs find their caches at `caches`.

    A tool is left to the owner if they have `named` its variable, or `granted` its usual folder.
    """
    wanted = dict(_ALWAYS)
    if _has(checkout, "pnpm-lock.yaml"):
        wanted |= _FOR_PNPM
    if _has(checkout, "yarn.lock") and not _has(checkout, ".yarnrc.yml"):
        wanted |= _FOR_YARN_1
    owners = {name.upper() for name in named}
    variables = {}
    for name, cache in wanted.items():
        usual_place = Path("~", cache.usual_place).expanduser()
        is_granted = any(usual_place.is_relative_to(path) for path in granted)
        if name.upper() not in owners and not is_granted:
            variables[name] = str(caches / cache.folder)
    return variables


def _has(checkout: Path, name: str) -> bool:
    """Whether a file of this name is at the top of a checkout, or one folder down."""
    return any(checkout.glob(name)) or any(checkout.glob(f"*/{name}"))
