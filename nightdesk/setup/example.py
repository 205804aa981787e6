"""New text for config.yaml: the short file that `init` writes, and the example that annotates every key."""

import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple, get_args

import msgspec

from fleet.config.settings import FORMAT, Chore, CommandLens, Ignore, Night, Pack, Project, Section, Settings, Worker
from nightdesk.runtime.config import Registries

_NO_PROJECTS = "projects: []\n"
_NEEDS_NO_QUOTES = r"(~/|[\w/.])([\w/.+ -]*[\w/.+])?"
_RAW_IN_JSON_ONLY = "[\x7f-\x9f\u2028\u2029\ufffe\uffff]"  # YAML folds or refuses these.


class ConfigKey(NamedTuple):
    """One key of the schema. It has a `section` if its value, or each item of it, has keys of its own."""

    name: str
    default: Any
    description: str
    section: type[Section] | None
    required: bool


class Enrolment(NamedTuple):
    """A new project's keys, and those that are only suggested in a comment."""

    keys: dict[str, str]
    suggested: dict[str, str]


def short_config() -> str:
    """Return the config that `init` starts from: no projects, and the keys that an owner sets first as comments.

    Each comment is a whole key on one line, so that any of them can be uncommented alone.
    """
    agent = Registries().agents()[0]
    night = Night()
    limits = {"at": night.at, "max_tries": night.max_tries, "budget_usd": night.budget_usd}
    first_keys = [
        ("notify", [], "Where the note goes, as Apprise URLs."),
        ("page", {"url": "https://desk.example"}, "Where your phone reaches `nightdesk serve`."),
        ("workers", {agent: {"agent": agent}}, "Who takes what no repair can fix."),
        ("night", limits, "When it starts, and its limits."),
        ("push", False, "`true` opens merge requests."),
        ("ignore", [{"path": "archive/", "reason": "frozen"}], "Findings to pass over."),
    ]
    comments = "".join(
        f"# {_annotated(name, spell(value), meaning, width=52)}\n" for name, value, meaning in first_keys
    )
    return (
        "# nightdesk's config. To set a key, uncomment its line and edit it. Then run `nightdesk doctor`.\n"
        "# Every key is described in nightdesk's manual, in docs/config.md.\n"
        f"format: {FORMAT}\n\n{_NO_PROJECTS}\n{comments}"
    )


def project_item(enrolment: Enrolment) -> str:
    """Return a project as an item of a block list, with its suggestions as comments."""
    lines = [f"{name}: {spell(value)}" for name, value in enrolment.keys.items()]
    lines += [suggestion(name, value) for name, value in enrolment.suggested.items()]
    return "- " + "\n  ".join(lines) + "\n"


def suggestion(name: str, value: str) -> str:
    """Return the comment that suggests a project's key. With no value, it shows where `check` goes."""
    return f"# {name}: {spell(value)}" if value else f"# {name}:  # the command that runs its tests"


def annotated_config() -> str:
    """Return a config with no projects, and every other key of the schema as a comment."""
    lines = [
        "# nightdesk. Only `projects` is required. Uncomment a key together with those that it is indented under.",
        "# A commented key shows its default, or an example where it needs a value.",
        f"format: {FORMAT}",
        "",
    ]
    for key in keys(Settings):
        if key.name == "projects":
            lines += [f"# {key.description}", _NO_PROJECTS]
        elif key.name != "format":
            lines += [f"# {line}" for line in (key.description, *_top_key_lines(key))]
            lines.append("")
    return "\n".join(lines)


def with_projects(annotated: str, enrolments: list[Enrolment]) -> str:
    """Return the annotated config with these projects, each showing every key that a project takes."""
    items = []
    for enrolment in enrolments:
        lines = _section_lines(Project, enrolment.keys | enrolment.suggested)
        live = [line for name, line in lines.items() if name in enrolment.keys]
        commented = [f"# {line}" for name, line in lines.items() if name not in enrolment.keys]
        items.append("  - " + "\n    ".join(live + commented) + "\n")
    return annotated.replace(f"\n{_NO_PROJECTS}", "\nprojects:\n" + "".join(items))


def keys(section: type[Section]) -> Iterator[ConfigKey]:
    """Yield the keys of one section of the schema, in order."""
    for field in msgspec.structs.fields(section):
        default = field.default_factory() if callable(field.default_factory) else field.default
        descriptions = [meta.description for meta in field.type.__metadata__ if meta.description]
        yield ConfigKey(
            name=field.encode_name,
            default=None if default is msgspec.NODEFAULT else default,
            description=descriptions[-1],
            section=_find_section(field.type),
            required=field.required,
        )


def spell(value: Any) -> str:
    """Return a value as one line of YAML."""
    if isinstance(value, list):
        return "[" + ", ".join(map(spell, value)) + "]"
    if isinstance(value, dict):
        return "{" + ", ".join(f"{spell(key)}: {spell(item)}" for key, item in value.items()) + "}"
    if isinstance(value, str) and re.fullmatch(_NEEDS_NO_QUOTES, value) and value.lower() != "null":
        return value
    quoted = json.dumps(value, ensure_ascii=False)
    return re.sub(_RAW_IN_JSON_ONLY, lambda found: f"\\u{ord(found[0]):04x}", quoted)


def _top_key_lines(key: ConfigKey) -> list[str]:
    """Return the YAML that shows a top-level key, with the keys under it."""
    if key.name == "allow":  # Written out as its value, the list would leave out the classes of later releases.
        return [_annotated("allow", "", f"Left empty, it is {spell(list(Registries().filed_classes()))}")]
    if key.section is None:
        return [f"{key.name}: {_spell_unless_unset(key.default)}".rstrip()]
    inner = _section_lines(key.section, _examples().get(key.section, {})).values()
    if isinstance(key.default, dict):
        name = "my-chore" if key.section is Chore else "my-name"  # A chore may not share a lens's name.
        return [f"{key.name}:", f"  {name}:", *(f"    {line}" for line in inner)]
    if isinstance(key.default, list):
        return [f"{key.name}:", "  -", *(f"    {line}" for line in inner)]
    return [f"{key.name}:", *(f"  {line}" for line in inner)]


def _examples() -> dict[type[Section], dict[str, Any]]:
    """Return values for the keys without which a section is not valid."""
    return {
        Ignore: {"path": "archive/", "reason": "frozen"},
        Pack: {"path": "~/code/pack"},
        CommandLens: {"command": ["./my-lens"]},
        Chore: {"run": "go mod tidy"},
        Worker: {"agent": Registries().agents()[0]},
    }


def _section_lines(section: type[Section], values: dict[str, Any]) -> dict[str, str]:
    """Return an annotated line for each key of a section, by name. A key that `values` lacks shows its default."""
    return {
        key.name: _annotated(key.name, _spell_unless_unset(values.get(key.name, key.default)), key.description)
        for key in keys(section)
    }


def _annotated(name: str, value: str, meaning: str, width: int = 22) -> str:
    pair = f"{name}: {value}"
    return f"{pair:<{width}} # {meaning}"


def _spell_unless_unset(value: Any) -> str:
    return "" if value in (None, "") else spell(msgspec.to_builtins(value))


def _find_section(annotation: Any) -> type[Section] | None:
    """Return the Section in a type such as `list[Pack]` or `Tls | None`."""
    if isinstance(annotation, type) and issubclass(annotation, Section):
        return annotation
    for argument in get_args(annotation):
        section = _find_section(argument)
        if section:
            return section
    return None
