"""What a call of cargo means, by its arguments and its config files, and where it may build."""

import os
import platform
import tomllib
from pathlib import Path
from typing import Any

from drain.results.wrappers.job import read_source

BUILD_FOLDER_VARIABLES = ("CARGO_TARGET_DIR", "CARGO_BUILD_TARGET_DIR", "CARGO_BUILD_BUILD_DIR")

_GLOBALS_WITH_VALUE = ("--config", "--color", "--explain", "-C", "-Z")
_BUILT_IN_ALIASES = {"t": "test", "r": "run"}
_MAX_ALIAS_DEPTH = 10


class CargoCall:
    """A call's arguments with its alias expanded: `cargo BEFORE SUBCOMMAND OPTIONS -- FOR_TESTS`."""

    def __init__(self, args: list[str]) -> None:
        own_args = args[: args.index("--")] if "--" in args else args
        self._configs = _read_configs(option_values(own_args, "--config"))
        for _ in range(_MAX_ALIAS_DEPTH):
            index = _find_subcommand(args)
            self.subcommand = args[index] if args[index:] else ""
            expansion = self._expand(self.subcommand)
            if not expansion:
                break
            args = [*args[:index], *expansion, *args[index + 1 :]]
        rest = args[index + 1 :]
        end = rest.index("--") if "--" in rest else len(rest)
        self.before = args[:index]
        self.options = rest[:end]
        self.for_tests = rest[end:]

    def setting(self, table: str, key: str) -> Any:
        """Return a setting from the environment or the config, or None."""
        variable = f"CARGO_{table}_{key}".upper().replace("-", "_")
        values = [os.environ.get(variable), *(_table(config, table).get(key) for config in self._configs)]
        return next(filter(None, values), None)

    def has_own_runner(self) -> bool:
        """Whether the owner's settings may name a program to start this call's test binaries."""
        tables = [_table(config, "target") for config in self._configs]
        targets = [name for table in tables for name in table if "runner" in _table(table, name)]
        variables = [name for name in os.environ if name.startswith("CARGO_TARGET_") and name.endswith("_RUNNER")]
        targets += [name.removeprefix("CARGO_TARGET_").lower() for name in variables]
        is_cross = bool(option_values(self.options, "--target") or self.setting("build", "target"))
        return any(is_cross or name.startswith(("cfg(", platform.machine())) for name in targets)

    def _expand(self, name: str) -> list[str]:
        if name in ("test", "run", ""):
            return []
        alias = self.setting("alias", name) or _BUILT_IN_ALIASES.get(name, "")
        return list(map(str, alias)) if isinstance(alias, list) else str(alias).split()


def private_build_folder(checkout: Path, cwd: Path, folder: str) -> str:
    """Return `folder` if it lies in the checkout, or else one that is the checkout's own, where git does not look."""
    real = Path(os.path.realpath(cwd / folder))
    is_private = real.is_relative_to(os.path.realpath(checkout))
    return folder if is_private else str(checkout / ".git" / "cargo-target")


def option_values(args: list[str], name: str) -> list[str]:
    """Return the values of an option, given as `NAME VALUE` or `NAME=VALUE`."""
    pairs = zip(["", *args], args, strict=False)
    return [arg.removeprefix(f"{name}=") for before, arg in pairs if before == name or arg.startswith(f"{name}=")]


def without_option(args: list[str], name: str) -> list[str]:
    """Return the arguments without an option and its values."""
    pairs = zip(["", *args], args, strict=False)
    return [arg for before, arg in pairs if before != name and arg.partition("=")[0] != name]


def parse_toml(text: str) -> dict[str, Any]:
    """Return a document's tables, or none if it is malformed, which cargo itself will report."""
    try:
        return tomllib.loads(text)
    except (tomllib.TOMLDecodeError, RecursionError):
        return {}


def _find_subcommand(args: list[str]) -> int:
    index = 0
    while index < len(args) and args[index].startswith(("-", "+")):
        index += 2 if args[index] in _GLOBALS_WITH_VALUE else 1
    return index


def _read_configs(given: list[str]) -> list[dict[str, Any]]:
    """Return the configs that apply here, the strongest first."""
    home = Path(os.environ.get("CARGO_HOME") or "~/.cargo").expanduser()
    folders = [*(folder / ".cargo" for folder in (Path.cwd(), *Path.cwd().parents)), home]
    texts = [read_source(Path(value)) or value for value in reversed(given)]
    texts += [read_source(folder / name) for folder in folders for name in ("config", "config.toml")]
    return [parse_toml(text) for text in texts]


def _table(parent: dict[str, Any], name: str) -> dict[str, Any]:
    table = parent.get(name)
    return table if isinstance(table, dict) else {}
