"""Reading config.yaml into Settings."""

import ipaddress
import re
from os.path import expanduser, normpath

from fleet import files
from fleet.config import secrets
from fleet.config.names import Plugins, check_names
from fleet.config.settings import FORMAT, CommandLens, Night, Pack, Project, Settings, Worker, default_name
from fleet.errors import BadInput
from fleet.home import MAX_CONFIG_BYTES, Home
from fleet.yaml.typed import YamlDocument

_URL = re.compile(r"\w+://|[\w.-]+@[\w.-]+:")
_SCHEDULER = re.compile(r"(?:(tcp|tls)://)?([\w.-]+|\[[0-9a-fA-F:]+\]):(\d{1,5})/?")


def load(home: Home, plugins: Plugins) -> Settings:
    """Also puts the home's secrets in the environment, even where the config then proves broken."""
    secrets.load(home)
    return parse(read(home), home, plugins)


def read(home: Home) -> str:
    if not home.config.exists():
        raise BadInput(f"{home.config} does not exist: run `nightdesk init PATH` to write it")
    return files.read_text(home.config, MAX_CONFIG_BYTES)


def parse(text: str, home: Home, plugins: Plugins) -> Settings:
    document = YamlDocument(text, str(home.config))
    document.require_format(FORMAT)
    settings = document.read(Settings)
    names: set[str] = set()
    for index, project in enumerate(settings.projects):
        _place(document, ["projects", index], project, home)
        project.name = project.name or default_name(project.path or project.url or "")
        if project.name in names:
            raise document.error(["projects", index], f"two projects are called {project.name!r}; give one a 'name'")
        names.add(project.name)
    for index, pack in enumerate(settings.packs):
        _place(document, ["packs", index], pack, home)
    if (source := settings.advisories.source) and "://" not in source:
        settings.advisories.source = _absolute(source, home)
    holders: list[Project | Worker] = [*settings.projects, *settings.workers.values()]
    for holder in holders:
        holder.reads, holder.writes = (
            [_absolute(path, home) for path in paths] for paths in (holder.reads, holder.writes)
        )
    runners: list[Worker | CommandLens] = [*settings.workers.values(), *settings.lenses.values()]
    for runner in runners:
        runner.command = _with_home(runner.command)
    _check_cluster(document, settings.night, home)
    check_names(document, settings, plugins)
    return settings


def _place(document: YamlDocument, where: list[str | int], repository: Project | Pack, home: Home) -> None:
    if repository.path and _URL.match(repository.path):
        raise document.error([*where, "path"], "this is a URL; give it as 'url'")
    repository.path = repository.path and _absolute(repository.path, home)


def _check_cluster(document: YamlDocument, night: Night, home: Home) -> None:
    if not night.cluster:
        return
    where: list[str | int] = ["night", "cluster"]
    if not (address := _SCHEDULER.fullmatch(night.cluster)):
        raise document.error(where, "a scheduler's address is HOST:PORT, after tls:// or tcp://")
    scheme, host, port = address.groups("tcp")
    if scheme == "tcp" and not is_loopback(host):
        raise document.error(where, f"{host} is not loopback, so it needs a tls:// address and 'cluster_tls'")
    if (scheme == "tls") != bool(night.cluster_tls):
        raise document.error(where, "a tls:// address and 'cluster_tls' go together")
    night.cluster = f"{scheme}://{host}:{port}"
    if tls := night.cluster_tls:
        tls.ca, tls.cert = _absolute(tls.ca, home), _absolute(tls.cert, home)
        tls.key = tls.key and _absolute(tls.key, home)


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return host == "localhost"


def _with_home(command: list[str]) -> list[str]:
    """`~/` as a shell would read it. What follows `-c` is a script, which its own shell reads."""
    end = command.index("-c") if "-c" in command else len(command)
    words = [expanduser(word) if word.startswith("~/") else word for word in command[:end]]  # noqa: PTH111
    return words + command[end:]


def _absolute(path: str, home: Home) -> str:
    return normpath(home.root / expanduser(path))  # noqa: PTH111 (Path's raises on ~nobody)
