"""Running git with the settings of the owner's clone, on the objects of a mirror."""

import os
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path

from fleet.git.clone import Clone
from fleet.git.command import Git, split_fields

# What agents and editors drop. The owner's own patterns come later, so they can take one back.
_LITTER = b"nohup.out\n.*.sw[op]\n**/.claude/settings.local.json\n"


class OwnersGit:
    """Git as the owner's own commands find it. Without a clone, that is their global settings.

    With `env`, it reads and writes objects in the mirror, so nothing is added to the clone.
    """

    def __init__(self, mirror: Path, clone: Clone | None) -> None:
        self.mirror = mirror
        self.clone = clone
        self.git = Git(clone.path if clone else mirror)
        self.env = {"GIT_OBJECT_DIRECTORY": str(mirror / "objects")}

    @cached_property
    def git_dir(self) -> str:
        return self.git.text("rev-parse", "--absolute-git-dir")

    @cached_property
    def settings(self) -> dict[str, str]:
        """The last value of each key, with includes resolved. A key with no value is true."""
        settings = {}
        for row in split_fields(self.git.text("config", "--list", "-z")):
            key, has_value, value = row.partition("\n")
            settings[key] = value if has_value else "true"
        return settings

    def is_on(self, key: str) -> bool:
        return self.settings.get(key, "").lower() not in ("", "false", "no", "off", "0")

    def ignore_patterns(self) -> bytes:
        """Return the owner's ignore files that lie outside the commits as one, the weakest first."""
        config_home = os.environ.get("XDG_CONFIG_HOME") or "~/.config"
        global_file = self.settings.get("core.excludesfile", f"{config_home}/git/ignore")
        paths = [self.git.path / Path(global_file).expanduser()]
        if self.clone:
            paths.append(self.clone.common_dir / "info" / "exclude")
        contents = [path.read_bytes().removeprefix(b"\xef\xbb\xbf") for path in paths if path.is_file()]
        return b"\n".join([_LITTER, *contents])


def with_settings(env: Mapping[str, str], settings: Mapping[str, str]) -> dict[str, str]:
    """Return `env` with git settings added after those that it, or else this process, passes on already."""
    variables = dict(env)
    count = int(env.get("GIT_CONFIG_COUNT") or os.environ.get("GIT_CONFIG_COUNT") or 0)
    for key, value in settings.items():
        variables[f"GIT_CONFIG_KEY_{count}"] = key
        variables[f"GIT_CONFIG_VALUE_{count}"] = value
        count += 1
    variables["GIT_CONFIG_COUNT"] = str(count)
    return variables
