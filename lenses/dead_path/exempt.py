"""Files whose references are not meant to work where the file lies, and text that only looks like a path."""

import re

_FOLDERS = re.compile(
    r"""(^|/)(
      _*(test[-_]?)?(fixtures?|snapshots?)_* | test[-_]?(data|cases?|files|resources|inputs?) | goldens?
    | _?vendor(ed|s)? | (third|3rd)[-_]?party | node_modules | bower_components | site-packages | extern(al)?s?
    | deps | pods | godeps | \.yarn
    | (issue|pull_request|merge_request|discussion)_templates?
    | _?templates? | archetypes | skeletons? | scaffolds? | boilerplates?
    | _?includes? | _?partials? | _?snippets? | reusables | _layouts | \.changeset | changelog\.d | newsfragments
    )/""",
    re.VERBOSE | re.IGNORECASE,
)
_TEMPLATE = re.compile(r"\{\{|\{%|[._-](tpl|tmpl|template|in)\.\w+$|(^|/)template\.\w+$", re.IGNORECASE)
_TESTS = re.compile(r"(^|/)_*(tests?|e2e|testsuite)_*/(?!([^/]+/)?(readme|contributing)\.\w+$)", re.IGNORECASE)
_PLACEHOLDER = re.compile(
    r"""[{}<>$*|^`…] | ^[@~:!=] | \.\.\. | %(?![0-9A-Fa-f]{2})[s(A-Z] | \[\[ | ::
    | (^|/)path/to(/|$) | (^|/)(your|YOUR)[-_]
    | ^(?i:url|uri|link|href|path|todo|tbd|xxx+)$ | ^[A-Z0-9]+(_[A-Z0-9]+)+$ | ^__\w+__$
    """,
    re.VERBOSE,
)


def is_exempt(file: str) -> bool:
    """A fixture, a vendored copy, a template, or a part that is read inside another page."""
    return bool(_FOLDERS.search(file) or _TEMPLATE.search(file) or _TESTS.search(file))


def is_placeholder(url: str) -> bool:
    return bool(_PLACEHOLDER.search(re.split(r"[#?]", url, maxsplit=1)[0]))
