"""Reading config.yaml into Settings: checked, with every path absolute and every project named."""

import re
from os.path import expanduser, normpath

from fleet import files
from fleet.config import secrets, withheld
from fleet.config.names import Plugins, check_names
from fleet.config.settings import FORMAT, CommandLens, Night, Pack, Project, Settings, Worker, default_name
from fleet.errors import BadInput
from fleet.home import MAX_CONFIG_BYTES, Home
from fleet.hosts import is_loopback
from fleet.yaml.typed import KeyPath, YamlDocument

_GIT_URL = re.compile(r"\w+://|[\w.-]+@[\w.-]+:")
_SHELL_VARIABLE = re.compile(r"\$\{?(\w+)")
_SCHEDULER_ADDRESS = re.compile(r"(?:(tcp|tls)://)?([\w.-]+|\[[0-9a-fA-F:]+\]):(\d{1,5})/?")


def load(home: Home, plugins: Plugins) -> Settings:
    """Return the home's settings. Its secrets go into the environment first, even if the config then proves broken."""
    secrets.load(home)
    settings = parse(read(home), home, plugins)
    withheld.add(_variables_named_in(settings))
    return settings


def _variables_named_in(settings: Settings) -> list[str]:
    """Return every variable that the config names: for a program, as a forge's token, or in a URL."""
    programs: list[Project | Worker | CommandLens] = [
        *settings.projects,
        *settings.workers.values(),
        *settings.lenses.values(),
    ]
    names = [name for program in programs for name in program.env]
    names += [forge.token_env for forge in settings.forges.values() if forge.token_env]
    token_commands = [forge.token_command for forge in settings.forges.values()]
    for text in [*settings.notify, settings.heartbeat, *token_commands]:
        names += _SHELL_VARIABLE.findall(text or "")
    return names


def read(home: Home) -> str:
    """Return the text of config.yaml."""
    if not home.config.exists():
        raise BadInput(f"{home.config} does not exist: run `nightdesk init PATH` to write it")
    return files.read_text(home.config, MAX_CONFIG_BYTES)


def parse(text: str, home: Home, plugins: Plugins) -> Settings:
    """Return the settings that `text` gives. Raises BadInput, with the line, for the first thing that is wrong."""
    document = YamlDocument(text, str(home.config))
    document.require_format(FORMAT)
    settings = document.read(Settings)
    _complete_projects(document, settings.projects, home)
    for index, pack in enumerate(settings.packs):
        _complete_clone_path(document, ["packs", index], pack, home)
    _complete_other_paths(settings, home)
    _complete_cluster(document, settings.night, home)
    check_names(document, settings, plugins)
    return settings


def _complete_projects(document: YamlDocument, projects: list[Project], home: Home) -> None:
    """Give each project an absolute path and a name, and refuse two of one name."""
    names: set[str] = set()
    for index, project in enumerate(projects):
        _complete_clone_path(document, ["projects", index], project, home)
        project.name = project.name or default_name(project.path or project.url or "")
        if project.name in names:
            raise document.error(["projects", index], f"two projects are called {project.name!r}; give one a 'name'")
        names.add(project.name)


def _complete_clone_path(document: YamlDocument, where: KeyPath, repository: Project | Pack, home: Home) -> None:
    if not repository.path:
        return
    if _GIT_URL.match(repository.path):
        raise document.error([*where, "path"], "this is a URL; give it as 'url'")
    repository.path = _absolute(repository.path, home)


def _complete_other_paths(settings: Settings, home: Home) -> None:
    """Make the advisories' folder and the sandbox's paths absolute, and expand `~/` in commands."""
    source = settings.advisories.source
    if source and "://" not in source:
        settings.advisories.source = _absolute(source, home)
    with_sandbox_paths: list[Project | Worker] = [*settings.projects, *settings.workers.values()]
    for section in with_sandbox_paths:
        section.reads = [_absolute(path, home) for path in section.reads]
        section.writes = [_absolute(path, home) for path in section.writes]
    with_command: list[Worker | CommandLens] = [*settings.workers.values(), *settings.lenses.values()]
    for program in with_command:
        program.command = _expand_tildes(program.command)
    for lens in settings.lenses.values():
        if isinstance(lens.fix, list):
            lens.fix = _expand_tildes(lens.fix)


def _complete_cluster(document: YamlDocument, night: Night, home: Home) -> None:
    """Write the scheduler's address in full, and refuse one that would leave this machine without TLS."""
    if not night.cluster:
        return
    where = ["night", "cluster"]
    address = _SCHEDULER_ADDRESS.fullmatch(night.cluster)
    if not address:
        raise document.error(where, "a scheduler's address is HOST:PORT, after tls:// or tcp://")
    scheme, host, port = address.groups(default="tcp")
    if scheme == "tcp" and not is_loopback(host):
        raise document.error(where, f"{host} is not loopback, so it needs a tls:// address and 'cluster_tls'")
    tls = night.cluster_tls
    if (scheme == "tls") != (tls is not None):
        raise document.error(where, "a tls:// address and 'cluster_tls' go together")
    night.cluster = f"{scheme}://{host}:{port}"
    if tls:
        tls.ca = _absolute(tls.ca, home)
        tls.cert = _absolute(tls.cert, home)
        if tls.key:
            tls.key = _absolute(tls.key, home)


def _expand_tildes(command: list[str]) -> list[str]:
    """Return a command with `~/` expanded as a shell would. What follows `-c` is a script, left to its own shell."""
    end = command.index("-c") if "-c" in command else len(command)
    words = [expanduser(word) if word.startswith("~/") else word for word in command[:end]]  # noqa: PTH111
    return words + command[end:]


def _absolute(path: str, home: Home) -> str:
    """Return an absolute path. A relative one starts at the desk's home."""
    return normpath(home.root / expanduser(path))  # noqa: PTH111 (Path's raises on ~nobody)
