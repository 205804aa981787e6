"""The commands of the environments that a `tox` command would run."""

import configparser
import re
import shlex
from collections.abc import Iterator
from configparser import ConfigParser

from fleet.shell.arguments import split_arguments
from lenses.commands.model import ROOT, CallContext, CannotFollow, ShellScript
from lenses.commands.project_files import ProjectFiles
from lenses.readers.limits import Steps, expanded
from lenses.readers.workflows import Table, listed, table

_VALUE_FLAGS = "-e -c --conf -f -m -x --override --result-json --workdir --installpkg --skip-env".split()
_SUBCOMMANDS_THAT_RUN_NOTHING = {"list", "l", "config", "c", "devenv", "d"}
_COMMAND_KEYS = ("commands_pre", "commands", "commands_post")
_OTHER_SECTION_VALUE = re.compile(r"\{\[([^][]+)\](\w+)\}")
_POSARGS = re.compile(r"\{posargs(?::([^{}]*))?\}")
_CONDITIONAL_LINE = re.compile(r"(?P<factors>(?:[\w!{}.-]|, *)+):\s+(?P<text>.*)")
_VARIABLE = re.compile(r"\{env:(\w+)(?::([^{}]*))?\}")
_RANGE = re.compile(r"(\d{1,9})-(\d{1,9})")
_OPEN_RANGE = re.compile(r"\d+-|-\d+")


def scripts(files: ProjectFiles, words: list[str], context: CallContext) -> Iterator[ShellScript]:
    """Yield each command that `tox` would run with these arguments."""
    given = split_arguments(words, _VALUE_FLAGS)
    if given.has("--notest --version -l -a") or _SUBCOMMANDS_THAT_RUN_NOTHING.intersection(given.operands):
        return
    path, config = _find_config(files, context, given.values("-c --conf"))
    chosen = ",".join(given.values("-e")) or context.env.get("TOXENV") or context.env.get("TOX_ENV") or ""
    choice_is_unknown = given.has("-f -m") or chosen.startswith("$")
    context = context.through(path).required_only_if(not choice_is_unknown)
    for name in _environment_names(chosen or _default_environments(config) or "py"):
        settings = _ini_settings(config, name) if isinstance(config, ConfigParser) else _toml_settings(config, name)
        yield from _environment_scripts(settings, given.rest, context)
    if choice_is_unknown:
        raise CannotFollow("tox chooses its environments as it runs")


def _environment_scripts(settings: Table, posargs: list[str], context: CallContext) -> Iterator[ShellScript]:
    folder = str(settings.get("change_dir") or settings.get("changedir") or ".")
    ignores_outcome = str(settings.get("ignore_outcome")).lower() == "true"
    context = context.with_env(_variables_set(settings, context))
    in_folder = context.in_folder(_substitute(folder, [], context))
    for key in _COMMAND_KEYS:
        for line in str(settings.get(key, "")).splitlines():
            may_fail = ignores_outcome or line.startswith(("-", "!"))
            command = _substitute(line.lstrip("-! "), posargs, context)
            yield ShellScript(command, in_folder.required_only_if(not may_fail))


def _variables_set(settings: Table, context: CallContext) -> dict[str, str]:
    """Return the variables of `set_env`, which is a table in TOML and lines in INI."""
    setting = settings.get("set_env") or settings.get("setenv") or ""
    if isinstance(setting, dict):
        pairs = [(name, value if isinstance(value, str) else "$tox") for name, value in setting.items()]
    else:
        pairs = re.findall(r"^(\w+) *= *(.*)", str(setting), re.MULTILINE)
    return {name: _substitute(value, [], context) for name, value in pairs}


def _find_config(files: ProjectFiles, context: CallContext, names: list[str]) -> tuple[str, ConfigParser | Table]:
    """Return the path and the contents of the first file that configures tox, in INI or TOML form."""
    for name in names or ("tox.ini", "setup.cfg", "pyproject.toml", "tox.toml"):
        path = files.find(context, name)
        if not path:
            continue
        text = files.text(path)
        if path.endswith(".toml"):
            data = files.data(path)
            if name.endswith("pyproject.toml"):
                data = table(data, "tool", "tox")
            if data and "legacy_tox_ini" not in data:
                return path, data
            text = str(data.get("legacy_tox_ini", ""))
        if "[tox" in text or "[testenv" in text:
            parser = ConfigParser(interpolation=None, strict=False)
            try:
                parser.read_string(text)
            except configparser.Error:
                raise CannotFollow(f"{path} is not valid") from None
            return path, parser
    raise CannotFollow("tox has no tracked config")


def _default_environments(config: ConfigParser | Table) -> str:
    if isinstance(config, ConfigParser):
        config = _section(config, "tox") or _section(config, "tox:tox")
    names = listed(config.get("env_list") or config.get("envlist"))
    return ",".join(map(str, names))


def _section(config: ConfigParser, name: str) -> Table:
    return dict(config[name]) if name in config else {}


def _environment_names(text: str) -> list[str]:
    """Return the names in a list, with braces expanded: `py3{11-12}-a, b` is three names."""
    without_comments = re.sub(r"#.*", "", text)
    pending = re.findall(r"(?:\{[^{}]*\}|[^\s,{}])+", without_comments)
    names: list[str] = []
    steps = Steps("the environments of tox")
    while pending:
        name = pending.pop(0)
        steps.take(1 + len(name) // 10)
        braces = re.search(r"\{([^{}]*)\}", name)
        if braces:
            pending[:0] = [name.replace(braces[0], choice, 1) for choice in _choices(braces[1], steps)]
        else:
            names.append(name)
    return names


def _choices(text: str, steps: Steps) -> Iterator[str]:
    """Yield what stands between braces, one by one, with each range of numbers counted out."""
    for choice in map(str.strip, text.split(",")):
        if _OPEN_RANGE.fullmatch(choice):
            raise CannotFollow(f"where the range {{{choice}}} ends depends on the version of tox")
        bounds = _RANGE.fullmatch(choice)
        if not bounds:
            yield choice
            continue
        low, high = sorted(map(int, bounds.groups()))
        steps.take(high - low)
        yield from map(str, range(low, high + 1))


def _ini_settings(config: ConfigParser, environment: str) -> Table:
    """Return an environment's settings, with values from other sections filled in and only the lines that apply."""

    def other_section_value(found: re.Match[str]) -> str:
        return str(_section(config, found[1]).get(found[2], "$x"))

    own: Table = {}
    for section in config.sections():
        if section.startswith("testenv:") and environment in _environment_names(section.removeprefix("testenv:")):
            own |= _section(config, section)
    settings: Table = {}
    for base in reversed(re.findall(r"[^\s,]+", own.get("base", "testenv"))):
        settings |= _section(config, base)
    settings |= own
    for key, value in settings.items():
        filled = expanded(_OTHER_SECTION_VALUE, other_section_value, value)
        lines = filled.replace("\\\n", " ").splitlines()
        settings[key] = "\n".join(_line_for(environment, line.strip()) for line in lines).strip()
    return settings


def _line_for(environment: str, line: str) -> str:
    """Return the line without its condition, such as `py312-!lint:`, or nothing if the environment does not meet it."""
    conditional = _CONDITIONAL_LINE.fullmatch(line)
    if not conditional:
        return line
    factors = environment.split("-")

    def is_met(term: str) -> bool:
        return term.lstrip("!") not in factors if term.startswith("!") else term in factors

    for alternative in _environment_names(conditional["factors"]):
        if all(map(is_met, alternative.split("-"))):
            return conditional["text"]
    return ""


def _toml_settings(config: Table, environment: str) -> Table:
    """Return an environment's settings, with its commands written as the lines of an INI file."""
    settings = table(config, "env_run_base") | table(config, "env", environment)
    for key in _COMMAND_KEYS:
        lines = [" ".join(map(_ini_word, listed(command))) for command in listed(settings.get(key))]
        settings[key] = "\n".join(lines)
    return settings


def _ini_word(word: object) -> str:
    if not isinstance(word, dict):
        return str(word) if "{" in str(word) else shlex.quote(str(word))
    default = shlex.join(map(str, listed(word.get("default"))))
    return f"{{posargs:{default}}}" if word.get("replace") == "posargs" else "$replaced"


def _substitute(line: str, posargs: list[str], context: CallContext) -> str:
    """Fill in tox's `{...}` substitutions. One that is not known becomes an unknown value."""
    line = re.sub(r"\{(toxinidir|tox_root)\}", lambda _: f"{ROOT}/{context.folder}", line)
    line = line.replace("{/}", "/")
    line = re.sub(r"\{env_?bin_?dir\}/", "", line)
    line = re.sub(r"\{env_?python\}", "python", line)
    line = expanded(_VARIABLE, lambda found: context.env.get(found[1], "$tox" if found[2] is None else found[2]), line)
    line = expanded(_POSARGS, lambda found: shlex.join(posargs) or found[1] or "", line)
    return re.sub(r"\{[^{}]*\}", "$tox", line)
