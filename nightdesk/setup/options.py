"""The rest of `init`: where the note goes, the page, pushing, an agent and the timer."""

import re
import shutil
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from fleet.config import secrets
from fleet.config.settings import Project, Settings
from fleet.errors import DeskError
from fleet.forges.address import parse
from fleet.forges.registry import recognise
from fleet.git.clone import Clone
from fleet.home import Home
from nightdesk import timer
from nightdesk.runtime import config
from nightdesk.setup import config_edit

_TOKEN_VARIABLES = {"github": "GITHUB_TOKEN", "gitlab": "GITLAB_TOKEN"}


class Wishes(NamedTuple):
    """None leaves a thing as it is. `timer` is a kind of timer, or `auto`."""

    notify: tuple[str, ...] = ()
    page_url: str | None = None
    push: bool | None = None
    agent: str | None = None
    timer: str | None = None


class Step(NamedTuple):
    said: str
    failed: bool = False


def grant(home: Home, wishes: Wishes) -> Iterator[Step]:
    """The timer comes last, since it is made from the config."""
    if wishes.page_url:
        config_edit.set_key(home, ["page", "url"], wishes.page_url)
        yield Step(f"The note will link to {wishes.page_url}, which `nightdesk serve` must answer.")
    if wishes.push is not None:
        config_edit.set_key(home, ["push"], wishes.push)
    if wishes.push:
        yield from _warn_of_no_remote(home)
        yield from _name_tokens(home)
    if wishes.agent:
        config_edit.set_key(home, ["workers", wishes.agent], {"agent": wishes.agent}, keep=True)
        yield Step(
            f"{wishes.agent} will use its own login. For an API key, name the variable under the worker's `env`."
        )
    if wishes.notify:
        yield from _notify(home, wishes.notify)
    if wishes.timer:
        yield from map(Step, timer.install(home, config.load(home), None if wishes.timer == "auto" else wishes.timer))
    elif (wishes.page_url or wishes.agent) and timer.installed(home):
        yield Step("The timer does not know of this until you run `nightdesk schedule --install`.")


def _notify(home: Home, urls: tuple[str, ...]) -> Iterator[Step]:
    from nightdesk.delivery import channels, send_test

    try:
        for each in channels.named([url for url in urls if "${" not in url]):  # A variable may be set only later.
            each.service()
    except DeskError as problem:
        yield Step(f"`notify` was left as it is: {problem}.", True)
        return
    config_edit.set_key(home, ["notify"], list(dict.fromkeys([*config.load(home).notify, *urls])))
    for channel, error in send_test(home, config.load(home)):
        if error:
            yield Step(
                f"The test note to {channel} failed: {error}. Mend `notify`, then: nightdesk deliver --test", True
            )
        else:
            yield Step(f"A test note went to {channel}.")


def _warn_of_no_remote(home: Home) -> Iterator[Step]:
    """A project with nowhere to push would be out of every night."""
    settings = config.load(home)
    for project in filter(settings.pushes, settings.projects):
        if not address_of(project):
            yield Step(f"{project.name} has no remote {project.remote!r}: add one, or give that project `push: false`.")


def _name_tokens(home: Home) -> Iterator[Step]:
    settings = config.load(home)
    for host in sorted(_hosts(settings)):
        kind = recognise(host)
        if any(key.lower().partition(":")[0] == host for key in settings.forges):
            continue
        if not kind:
            yield Step(f"Say which forge {host} is, and where its token is, under `forges` in the config.")
        elif kind == "github" and shutil.which("gh"):
            config_edit.set_key(home, ["forges", host], {"token_command": f"gh auth token --hostname {host}"})
            yield Step(f"The token for {host} will come from `gh auth token`.")
        else:
            variable = _TOKEN_VARIABLES.get(kind, "GITEA_TOKEN")
            config_edit.set_key(home, ["forges", host], {"token_env": variable})
            secrets.create(home)
            yield Step(f"Put a token for {host} in {home.secrets}, as {variable}=...")


def _hosts(settings: Settings) -> set[str]:
    """A host's name comes from a clone's config and may go into a shell command, so only a plain one counts."""
    hosts = set()
    for address in filter(None, map(address_of, settings.projects)):
        with suppress(DeskError):
            if (remote := parse(address)) and re.fullmatch(r"[a-z0-9][a-z0-9.-]*", remote.host):
                hosts.add(remote.host)
    return hosts


def address_of(project: Project) -> str | None:
    """Of the remote that its work would be pushed to."""
    with suppress(DeskError):
        return project.url or Clone(Path(project.path or "")).addresses(project.remote)[0]
    return None
