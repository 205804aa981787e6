"""Files whose references are not meant to work where the file lies, and text that only looks like a path."""

import re
from functools import lru_cache

from lenses.readers.vendored import is_fixture, may_be_vendored

# What these folders hold is copied elsewhere or read inside another page.
_FOLDERS_READ_ELSEWHERE = re.compile(
    r"""(^|/)(
      (issue|pull_request|merge_request|discussion)_templates?
    | _?templates? | archetypes | skeletons? | scaffolds? | boilerplates?
    | _?includes? | _?partials? | _?snippets? | reusables | _layouts | \.changeset | changelog\.d | newsfragments
    )/""",
    re.VERBOSE | re.IGNORECASE,
)
_TEMPLATE_FILE = re.compile(r"\{\{|\{%|[._-](tpl|tmpl|template|in)\.\w+$|(^|/)template\.\w+$", re.IGNORECASE)
# A README or CONTRIBUTING near the top of the tests is written for people, so it is not exempt.
_TEST_INPUT = re.compile(r"(^|/)_*(tests?|e2e|testsuite)_*/(?!([^/]+/)?(readme|contributing)\.\w+$)", re.IGNORECASE)
_PLACEHOLDER = re.compile(
    r"""[{}<>$*|^`…] | ^[@~:!=] | \.\.\. | %(?![0-9A-Fa-f]{2})[s(A-Z] | \[\[ | ::
    | (^|/)path/to(/|$) | (^|/)(your|YOUR)[-_]
    | ^(?i:url|uri|link|href|path|todo|tbd|xxx+)$ | ^[A-Z0-9]+(_[A-Z0-9]+)+$ | ^__\w+__$
    """,
    re.VERBOSE,
)


@lru_cache(maxsize=1 << 14)  # Several passes ask about each document.
def is_exempt(file: str) -> bool:
    """Whether the file is a fixture, a vendored copy, a template, or a part that is read inside another page."""
    if may_be_vendored(file) or is_fixture(file):
        return True
    return bool(_FOLDERS_READ_ELSEWHERE.search(file) or _TEMPLATE_FILE.search(file) or _TEST_INPUT.search(file))


def is_placeholder(url: str) -> bool:
    """Whether the URL stands for one that a template or the reader fills in, such as `{{ url }}` or `path/to/x`."""
    path = re.split(r"[#?]", url, maxsplit=1)[0]
    return bool(_PLACEHOLDER.search(path))
