"""The commands of the environments that a `tox` command would run."""

import configparser
import re
import shlex
from collections.abc import Iterator

from lenses.ci_only_test.model import Lost, Place, Script, arguments
from lenses.ci_only_test.sources import Sources
from lenses.readers.limits import Steps, expanded
from lenses.readers.workflows import Table, listed, table

_VALUED = "-e -c --conf -f -m -x --override --result-json --workdir --installpkg --skip-env".split()
_COMMANDS = ("commands_pre", "commands", "commands_post")
_BORROWED = re.compile(r"\{\[([^][]+)\](\w+)\}")
_POSARGS = re.compile(r"\{posargs(?::([^{}]*))?\}")
_CONDITION = re.compile(r"([\w!{},.-]+):\s+(.*)")


def scripts(sources: Sources, words: list[str], place: Place) -> Iterator[Script]:
    given = arguments(words, _VALUED)
    if given.values("--notest --version -l -a") or {"list", "l", "config", "c", "devenv", "d"} & {*given.words}:
        return
    path, config = _config(sources, place, given.values("-c --conf"))
    is_ini = isinstance(config, configparser.ConfigParser)
    core = (_section(config, "tox") or _section(config, "tox:tox")) if is_ini else table(config)
    default = ",".join(map(str, listed(core.get("env_list") or core.get("envlist"))))
    chosen = ",".join(given.values("-e")) or place.env.get("TOXENV") or place.env.get("TOX_ENV")
    unknown = given.values("-f -m") or (chosen or "").startswith("$")
    place = place.only_if(not unknown)
    for name in _names(chosen or default or "py"):
        settings = _ini(config, name) if isinstance(config, configparser.ConfigParser) else _toml(config, name)
        folder = str(settings.get("change_dir") or settings.get("changedir") or ".")
        heeded = str(settings.get("ignore_outcome")).lower() != "true"
        for line in (line for key in _COMMANDS for line in str(settings.get(key, "")).splitlines()):
            here = (
                place.through(path).into(_fill(folder, [], place)).only_if(heeded and not line.startswith(("-", "!")))
            )
            yield Script(_fill(line.lstrip("-! "), given.rest, place), here)
    if unknown:
        raise Lost("tox chooses its environments as it runs")


def _config(sources: Sources, place: Place, names: list[str]) -> tuple[str, configparser.ConfigParser | Table]:
    for name in names or ("tox.ini", "setup.cfg", "pyproject.toml", "tox.toml"):
        if not (path := sources.first(place, name)):
            continue
        text = sources.text(path)
        if path.endswith(".toml"):
            data = table(sources.data(path), *(("tool", "tox") if name.endswith("pyproject.toml") else ()))
            if data and "legacy_tox_ini" not in data:
                return path, data
            text = str(data.get("legacy_tox_ini", ""))
        if "[tox" in text or "[testenv" in text:
            parser = configparser.ConfigParser(interpolation=None, strict=False)
            try:
                parser.read_string(text)
            except configparser.Error:
                raise Lost(f"{path} is not valid") from None
            return path, parser
    raise Lost("tox has no tracked config")


def _section(config: configparser.ConfigParser | Table, name: str) -> Table:
    return dict(config[name]) if name in config else {}


def _names(text: str) -> list[str]:
    """`py{311,312}-a, b` is three names."""
    names = re.findall(r"(?:\{[^{}]*\}|[^\s,{}])+", re.sub(r"#.*", "", text))
    done: list[str] = []
    steps = Steps("the environments of tox")
    while names:
        steps.take(1 + len(name := names.pop(0)) // 10)
        if group := re.search(r"\{([^{}]*)\}", name):
            names[:0] = [name.replace(group[0], part.strip(), 1) for part in group[1].split(",")]
        else:
            done.append(name)
    return done


def _ini(config: configparser.ConfigParser, name: str) -> Table:
    settings = _section(config, "testenv")
    for section in config.sections():
        if section.startswith("testenv:") and name in _names(section.removeprefix("testenv:")):
            settings |= _section(config, section)
    for key, value in settings.items():
        value = expanded(_BORROWED, lambda found: _section(config, found[1]).get(found[2], "$x"), value)
        lines = re.sub(r"\\\n", " ", value).splitlines()
        settings[key] = "\n".join(_for(name, line.strip()) for line in lines).strip()
    return settings


def _for(name: str, line: str) -> str:
    """`line`, if the factors before its colon fit this environment."""
    if not (found := _CONDITION.fullmatch(line)):
        return line
    factors = name.split("-")
    choices = (choice.split("-") for choice in _names(found[1]))
    fits = any(all((part.lstrip("!") in factors) != part.startswith("!") for part in parts) for parts in choices)
    return found[2] if fits else ""


def _toml(config: Table, name: str) -> Table:
    settings = table(config, "env_run_base") | table(config, "env", name)
    for key in _COMMANDS:
        settings[key] = "\n".join(" ".join(map(_word, listed(command))) for command in listed(settings.get(key)))
    return settings


def _word(word: object) -> str:
    if not isinstance(word, dict):
        return str(word) if "{" in str(word) else shlex.quote(str(word))
    default = shlex.join(map(str, listed(word.get("default"))))
    return f"{{posargs:{default}}}" if word.get("replace") == "posargs" else "$replaced"


def _fill(line: str, args: list[str], place: Place) -> str:
    line = re.sub(r"\{(toxinidir|tox_root)\}", lambda _: f"/./{place.folder}", line).replace("{/}", "/")
    line = re.sub(r"\{env_?python\}", "python", re.sub(r"\{env_?bin_?dir\}/", "", line))
    line = re.sub(r"\{env:\w+:([^{}]*)\}", r"\1", line)
    line = expanded(_POSARGS, lambda found: shlex.join(args) or found[1] or "", line)
    return re.sub(r"\{[^{}]*\}", "$tox", line)
