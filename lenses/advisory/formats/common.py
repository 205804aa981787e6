"""What the formats share."""

from collections.abc import Callable
from functools import wraps

from fleet.errors import BadInput
from lenses.advisory.model import Contents, Upgrade
from lenses.model import CommandRepair

_NETWORK = ("HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY", "http_proxy", "https_proxy", "no_proxy", "XDG_*_HOME")


def parser(parse: Callable[[bytes], Contents]) -> Callable[[bytes], Contents]:
    """A parser raises ValueError at a file that is not of its format. That becomes the `problem`."""

    @wraps(parse)
    def guarded(data: bytes) -> Contents:
        try:
            return parse(data)
        except (ValueError, RecursionError, BadInput) as error:
            return Contents(problem=" ".join(str(error).split())[:200])

    return guarded


def first_lines(text: str) -> dict[str, int]:
    """The number of each line, by its stripped text."""
    return {line.strip(): number for number, line in reversed(list(enumerate(text.split("\n"), 1)))}


def restore(*paths: str) -> tuple[str, ...]:
    return ("git", "checkout", "--quiet", "--", *paths)


def by_commands(
    upgrade: Upgrade, env: tuple[str, ...], *commands: tuple[str, ...], exact: bool = True
) -> CommandRepair:
    text = f"raise {upgrade.package.name} to {upgrade.fix}{'' if exact else ' or later'} with {commands[0][0]}"
    return CommandRepair(upgrade.lock.path, text, commands, upgrade.lock.folder, (*env, *_NETWORK))
