"""The optional parts of `init`: where the note goes, the page, pushing, an agent, the timer and the sandbox."""

import re
import shutil
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import msgspec

from drain.child.agents import AGENTS
from fleet.config import secrets
from fleet.config.settings import Project, Settings
from fleet.config.settings.page import Address
from fleet.errors import DeskError
from fleet.forges import address, registry, ssh_alias
from fleet.git.clone import Clone
from fleet.home import Home
from fleet.process.sandbox import Sandbox
from nightdesk import timer
from nightdesk.runtime import config
from nightdesk.setup import config_edit

ANY_TIMER = "auto"


class InitOptions(NamedTuple):
    """What the owner asked for. None leaves a thing as it is. `timer` is a kind of timer, or ANY_TIMER."""

    notify: tuple[str, ...] = ()
    page_url: str | None = None
    push: bool | None = None
    agent: str | None = None
    timer: str | None = None
    sandbox: bool | None = None


class InitOffers(NamedTuple):
    """Which options are worth asking about. `agents` are those installed here, if an agent is worth offering.

    `missing_sandbox` says why there is none and what cures that, until the owner has answered once.
    """

    notify: bool
    page_url: bool
    push: bool
    agents: list[str]
    timer: bool
    missing_sandbox: str | None


class InitNotice(NamedTuple):
    """A line for the owner about what was set up, or what is still to do."""

    text: str
    failed: bool = False


def find_offers(home: Home, settings: Settings, options: InitOptions) -> InitOffers:
    """Return the options that neither a flag nor the config has settled, and that could work here."""
    has_worker = options.agent or settings.workers
    is_sandbox_settled = options.sandbox is not None or config_edit.has_key(home, "sandbox")
    return InitOffers(
        notify=not (options.notify or settings.notify),
        page_url=not (options.page_url or settings.page.url),
        push=options.push is None and not settings.push and any(map(_remote_url, settings.projects)),
        agents=[] if has_worker else [agent for agent in AGENTS if shutil.which(agent)],
        timer=not (options.timer or timer.installed(home)),
        missing_sandbox=None if is_sandbox_settled else Sandbox(settings, home.root).refusal(),
    )


def is_page_url(text: str) -> bool:
    """Whether the config would accept `text` as `page.url`."""
    try:
        msgspec.convert(text, Address)
    except msgspec.ValidationError:
        return False
    return True


def apply_options(home: Home, options: InitOptions) -> Iterator[InitNotice]:
    """Set up each option, yielding notices as it goes. The timer comes last, since it is made from the config."""
    if options.sandbox is not None:
        config_edit.set_key(home, ["sandbox"], "auto" if options.sandbox else "off")
    shortfall = Sandbox(config.load(home), home.root).shortfall()
    if shortfall:
        yield InitNotice(f"On this machine {shortfall}.")
    if options.page_url:
        config_edit.set_key(home, ["page", "url"], options.page_url)
        yield InitNotice(f"The note will link to {options.page_url}, which `nightdesk serve` must answer.")
    if options.push is not None:
        config_edit.set_key(home, ["push"], options.push)
    if options.push:
        yield from _warn_of_missing_remotes(home)
        yield from _set_token_sources(home)
    if options.agent:
        config_edit.set_key(home, ["workers", options.agent], {"agent": options.agent}, keep=True)
        yield InitNotice(
            f"{options.agent} will use its own login. For an API key, name the variable under the worker's `env`."
        )
    if options.notify:
        yield from _add_and_test_channels(home, options.notify)
    if options.timer:
        kind = None if options.timer == ANY_TIMER else options.timer
        yield from map(InitNotice, timer.install(home, config.load(home), kind))
    elif (options.page_url or options.agent) and timer.installed(home):
        yield InitNotice("The timer does not know of this until you run `nightdesk schedule --install`.")


def _add_and_test_channels(home: Home, urls: tuple[str, ...]) -> Iterator[InitNotice]:
    """Add the URLs to `notify` and send a test note. If one of them could never work, none is added."""
    from nightdesk.delivery import channels, send_test  # Only --notify needs the note's whole machinery.

    complete_urls = [url for url in urls if "${" not in url]  # A variable may be set only later.
    try:
        for channel in channels.from_urls(complete_urls):
            channel.service()
    except DeskError as problem:
        yield InitNotice(f"`notify` was left as it is: {problem}.", failed=True)
        return
    all_urls = dict.fromkeys([*config.load(home).notify, *urls])
    config_edit.set_key(home, ["notify"], list(all_urls))
    for name, error in send_test(home, config.load(home)):
        if error:
            text = f"The test note to {name} failed: {error}. Mend `notify`, then: nightdesk deliver --test"
            yield InitNotice(text, failed=True)
        else:
            yield InitNotice(f"A test note went to {name}.")


def _warn_of_missing_remotes(home: Home) -> Iterator[InitNotice]:
    """Name each project that should push and has no remote, since every night would leave it out."""
    settings = config.load(home)
    for project in settings.projects:
        if settings.pushes(project) and not _remote_url(project):
            yield InitNotice(
                f"{project.name} has no remote {project.remote!r}: add one, or give that project `push: false`."
            )


def _set_token_sources(home: Home) -> Iterator[InitNotice]:
    """Say under `forges` where the token comes from, for each remote's host that is not there yet."""
    settings = config.load(home)
    configured_hosts = {key.lower().partition(":")[0] for key in settings.forges}
    for host in sorted(_remote_hosts(settings) - configured_hosts):
        kind = registry.recognise(host)
        if not kind:
            yield InitNotice(f"Say which forge {host} is, and where its token is, under `forges` in the config.")
        elif kind == "github" and shutil.which("gh"):
            config_edit.set_key(home, ["forges", host], {"token_command": f"gh auth token --hostname {host}"})
            yield InitNotice(f"The token for {host} will come from `gh auth token`.")
            yield InitNotice(
                "To change workflows it needs `gh auth refresh --scopes workflow`. "
                "If nights run while you are logged out, gh's keyring is shut: use `token_env` instead."
            )
        else:
            adapter_name = registry.KINDS[kind].load_adapter().__name__
            variable = f"{adapter_name.upper()}_TOKEN"
            config_edit.set_key(home, ["forges", host], {"token_env": variable})
            secrets.create(home)
            yield InitNotice(f"Put a token for {host} in {home.secrets}, as {variable}=...")


def _remote_hosts(settings: Settings) -> set[str]:
    """Return the hosts of the projects' remotes.

    A name comes from a clone's own config and may go into a shell command, so only a plain one counts.
    """
    hosts = set()
    for url in filter(None, map(_remote_url, settings.projects)):
        with suppress(DeskError):
            written = address.parse(url)
            remote = ssh_alias.resolve(written) if written else None
            if remote and re.fullmatch(r"[a-z0-9][a-z0-9.-]*", remote.host):
                hosts.add(remote.host)
    return hosts


def _remote_url(project: Project) -> str | None:
    """Return the URL of the remote that a project's work would be pushed to, or None if it has none."""
    with suppress(DeskError):
        return project.url or Clone(Path(project.path or "")).addresses(project.remote)[0]
    return None
