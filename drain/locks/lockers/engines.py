"""The oldest major version of Node that a project or a package supports."""

import re

from fleet.ecosystems.folder import table
from lenses.readers.workflows import WORKFLOW
from lenses.view import CommitView

_LOWER_BOUND = re.compile(r"\s*(?:>=?|[=^~])?\s*v?(\d+)")
_IN_WORKFLOW = re.compile(r"\bnode(?:[-_]versions?)?:[ \t]*(\[[^\]]*\]|.*(?:\n\s*- *['\"]?\d.*)*)")
_MAJOR = re.compile(r"(?<![\w.])v?(\d+)(?:\.[\dx]+)*")


def oldest_node(manifest: object) -> int:
    """Return the lowest major version that a manifest's `engines` allows, which is 0 if it sets no bound."""
    engines = manifest.get("engines") if isinstance(manifest, dict) else None
    allowed = str(engines.get("node", "")) if isinstance(engines, dict) else ""
    bounds = [_LOWER_BOUND.match(alternative) for alternative in allowed.split("||")]
    return min(int(bound[1]) if bound else 0 for bound in bounds)


def oldest_supported(view: CommitView, manifest: dict[str, object]) -> int | None:
    """Return the lowest major version that the project declares, pins or runs its CI on. None if it names none."""
    texts = [view.text(".nvmrc"), view.text(".node-version"), str(table(manifest, "volta").get("node", ""))]
    for path in filter(WORKFLOW.match, view.files):
        texts += _IN_WORKFLOW.findall(re.sub(r"#.*", "", view.text(path)))
    majors = [int(major) for text in texts for major in _MAJOR.findall(text)]
    declared = oldest_node(manifest)
    return min([*majors, declared] if declared else majors, default=None)
