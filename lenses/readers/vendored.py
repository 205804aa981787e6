"""Which paths hold other people's code, fixtures or samples, going by their names alone.

Each function answers one question, since the lenses differ in what they can afford to miss. A dead link in
`examples/` is the project's own and a lock file there is not; a private key in `deps/` has leaked all the same.
"""

import re

_SURELY_VENDORED = r"vendor(ed)? | (third|3rd)[-_.\ ]?party | node_modules | bower_components | site-packages"


def _folder_pattern(names: str) -> re.Pattern[str]:
    """Compile a search for a folder with one of these names, also as `.name`, `_name` or `__name__`."""
    return re.compile(rf"(^|/)[._]*({names})_*/", re.VERBOSE | re.IGNORECASE)


_VENDORED = _folder_pattern(rf"{_SURELY_VENDORED} | vendors | venv | godeps | (?<=\.)yarn")
_SOMETIMES_VENDORED = re.compile(r"(^|/)(deps|extern(al)?s?|pods)/", re.IGNORECASE)
_FIXTURES = _folder_pattern(
    r"(test[-_]?)?(fixtures?|snapshots?) | test[-_]?(data|cases?|files|resources|inputs?) | goldens?"
)
_SAMPLES = _folder_pattern(
    r"""([^/]*[-_])?(fixtures?|snapshots?|examples?|samples?) | demos? | templates? | [^/]*\{[^/]*
    | test[-_]?projects? | tests?_*/[^/]+"""
)
_TESTS = _folder_pattern("tests?")
_HARMLESS_SECRET_WORD = re.compile(
    rf"""(^|[/_.-])(
      {_SURELY_VENDORED}
    | tests? | testing | test(data|certs?|keys?|suite|utils?|cases?) | specs? | e2e | cypress | bench(marks?)? | fuzz
    | fixtures? | mocks? | fakes? | dummy | snakeoil | localhost | insecure
    | examples? | samples? | demos? | playground | templates? | tpl | tmpl | dist | defaults?
    | docs? | documentation | tutorials?
    )([/_.-]|\Z)""",
    re.VERBOSE | re.IGNORECASE,
)


def is_vendored(path: str) -> bool:
    """Whether the path lies in a copy of other people's code, or among installed packages."""
    return bool(_VENDORED.search(path))


def may_be_vendored(path: str) -> bool:
    """Whether the path is vendored, or lies in a folder such as `deps/` that projects also use for their own files."""
    return bool(_VENDORED.search(path) or _SOMETIMES_VENDORED.search(path))


def is_fixture(path: str) -> bool:
    """Whether the path lies among the inputs or the expected outputs of tests."""
    return bool(_FIXTURES.search(path))


def is_sample(path: str) -> bool:
    """Whether the path lies in a fixture, an example, a template or a test's own project.

    A file directly in `tests/`, such as `tests/requirements.txt`, is the project's own and no sample.
    """
    return bool(_FIXTURES.search(path) or _SAMPLES.search(path))


def is_in_tests(path: str) -> bool:
    """Whether the path lies at any depth in a folder named `test` or `tests`."""
    return bool(_TESTS.search(path))


def suggests_harmless_secret(path: str) -> bool:
    """Whether a word of the path says that a key or password in it is made up, or was published by someone else.

    The file's own name counts, as in `.env.example`. `venv/` and `vendors/` do not: people keep real secrets there.
    """
    return bool(_HARMLESS_SECRET_WORD.search(path))
