"""The manifest: a TOML file, kept outside the project, that names the repositories and how their tests run."""

import os
import shlex
import tomllib
from collections.abc import Sequence
from fnmatch import fnmatch
from pathlib import Path

import msgspec

ROOT = Path(__file__).resolve().parents[2]


class Commands(msgspec.Struct, kw_only=True, forbid_unknown_fields=True):
    """How a project's tests run. `env` holds values, and the rest are the desk's keys of the same names."""

    check: str | None = None
    setup: str | None = None
    env: dict[str, str] = {}
    sandbox: bool = False
    reads: list[str] = []
    writes: list[str] = []

    def build_environment(self) -> dict[str, str]:
        """Return the variables for its commands. The project's own tools come first on the PATH."""
        inherited = {name: os.environ[name] for name in ("HOME", "LANG", "TMPDIR") if name in os.environ}
        folders = [ROOT / ".tools/bin", ROOT / ".venv/bin", os.environ["PATH"]]
        return inherited | {"PATH": os.pathsep.join(map(str, folders))} | self.env


class Repository(Commands, kw_only=True):
    """A clone to mine and replay.

    `tests` are globs of the test code, with its fixtures; `product` of the code that a fix must change. In `verify`,
    `{files}` stands for the changed files that match `runnable`. `failure` is a regular expression for the name of a
    failed test in the output of `check`; without it, a fix is taken only if `check` passes at its commit.
    """

    clone: str
    check: str
    tests: list[str]
    product: list[str]
    verify: str = ""
    runnable: list[str] = []
    failure: str = ""
    count: int = 9

    def build_verify(self, changed: Sequence[str]) -> str:
        """Return the command that runs these changed files' tests, or else the whole suite."""
        files = [path for path in changed if matches(path, self.runnable)]
        if not files or not self.verify:
            return self.check
        return self.verify.replace("{files}", shlex.join(files))


class Manifest(msgspec.Struct, forbid_unknown_fields=True):
    """`env` is given to every project, the built-in ones too."""

    env: dict[str, str] = {}
    repositories: dict[str, Repository] = {}


def read_manifest(path: Path) -> Manifest:
    """Read the manifest. `{here}` in it stands for its folder."""
    text = path.read_text().replace("{here}", str(path.parent))
    manifest = msgspec.convert(tomllib.loads(text), Manifest)
    for repository in manifest.repositories.values():
        repository.env = manifest.env | repository.env
    return manifest


def matches(path: str, globs: Sequence[str]) -> bool:
    return any(fnmatch(path, glob) for glob in globs)
