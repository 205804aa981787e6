"""What a path says about a file's part in the tests, going by conventions alone."""

import re

from lenses.readers.vendored import is_vendored

JAVASCRIPT = (".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".mts", ".cts", ".vue", ".svelte")
SOURCE = (".py", ".go", ".rs", *JAVASCRIPT)
DOCUMENTS = (".md", ".rst", ".txt", ".adoc", ".mdx")

TEST_LIBRARY = re.compile(
    r"""(^|[/@])(
      _?pytest[\w-]* | pluggy | iniconfig | py | unittest2? | nose2? | hypothesis | mock | coverage | tox | nox | xdist
    | ruff | mypy | flake8 | pylint | black | eslint | prettier | typescript
    | (ts-|babel-)?jest[\w-]* | vitest | mocha | chai | expect | assert | should | sinon | ava | tap | tape | uvu
    | testify | gotest\.tools | go-cmp | gomega | ginkgo | quicktest | check\.v1
    | pretty[_-]assertions | insta | rstest | proptest | quickcheck | assert[_-]\w+ | test[_-]case
    )(/|$)""",
    re.VERBOSE,
)

_SURE_TEST = re.compile(
    r"""_test\.go$ | \.(test|spec|test-d|cy)\.[cm]?[jt]sx?$ | _spec\.rb$ | \.(bats|snap|ambr|golden|snapshot)$
    | \.snap\.new$ | \.(approved|verified)\.\w+$ | ^(tests?|t)/
    | (^|/)(tests|__tests?__|__mocks__|__snapshots__|__fixtures__|testdata|src/test)/""",
    re.VERBOSE,
)
_LIKELY_TEST_FILE = re.compile(
    r"""(tests? | tests?[_-].+ | .+[_.-]tests? | .+[_-]spec | test(utils?|helpers?|lib|cases?|data|suite))
        \.(py|[cm]?[jt]sx?|sh|bash|rb|pl|php|lua|exs?|dart|c|cc|cpp|h)
    | .+Tests?\.(java|kt|cs|php|swift|scala)
    | ((.+[_.-])?(expected|golden|fixtures?|test[_-]?(cases|data|vectors)) ([_.-].+)? | tests?([_.-].+)?
        | .+[_.-]tests? | cases)\.(json|jsonl|ya?ml|csv|tsv|txt|xml|out|dat)
    | .+\.(expected|feature)""",
    re.VERBOSE,
)
_LIKELY_TEST_FOLDER = re.compile(
    r"""[._]*(test | testing | specs? | e2e | cypress | (test[_-]?)?(fixtures?|snapshots?) | mocks? | goldens?
    | expected | test[_-]?(utils?|helpers?|support|lib|data|cases?|files|resources|inputs?|suite|vectors)
    | (unit|integration|functional|acceptance|regression|e2e)[_-]?tests? | .+[_.-]tests)_*""",
    re.VERBOSE | re.IGNORECASE,
)
_HELPER = re.compile(r"help|util|common|support|assert|check|verif|match|fixture|mock|fake|stub|harness|expect|test")
_SETTINGS = re.compile(
    r"""(^|/)(
      \.?pytest\.(ini|toml) | tox\.(ini|toml) | noxfile\.py | \.coveragerc | \.?(mypy\.ini|ruff\.toml|pylintrc)
    | \.flake8 | pyrightconfig\.json | \.isort\.cfg | (uv|poetry|hatch|ty)\.toml | pip\.conf | \.pre-commit-config\.yaml
    | (site|user)customize(\.py|/.*) | [^/]+\.pth | [^/]+\.(dist|egg)-info/entry_points\.txt
    | [^/]+\.py[co]
    | (jest|vitest|vite|babel|eslint|prettier|playwright|cypress|ava|karma|stylelint)(\.[\w-]+)?
        \.(config|conf|workspace|projects)(\.[\w-]+)?\.(json|[cm]?[jt]s)
    | ((jest|vitest)[.-]setup|setupTests|setup-?(jest|vitest))\.[cm]?[jt]sx?
    | \.(mocha|babel|swc|eslint|prettier|nyc|c8|tap|npm|yarn|stylelint|oxlint|shellcheck|nvm)rc(\.\w+)?
    | \.(eslint|prettier)ignore | [jt]sconfig(\.[\w.-]+)?\.json | biome\.jsonc? | node\.config\.json | bunfig\.toml
    | \.pnpmfile\.cjs | \.pnp\.[\w.]+ | \.yarn/(releases|plugins)/.*
    | (node_modules|\.venv|\.tox|\.nox|site-packages)(/.*)?
    | go\.(work|work\.sum|env) | \.golangci\.\w+ | staticcheck\.conf
    | \.cargo/config(\.toml)? | rust-toolchain(\.toml)? | \.?(rustfmt|clippy)\.toml | \.config/nextest\.toml
    | \.env(\.(test|testing|local|ci)(\.local)?)? | \.envrc | \.(python|node|go)-version | \.tool-versions
    | \.rspec | phpunit\.xml(\.dist)? | \.rubocop\.yml | \.editorconfig | \.markdownlint[\w.-]* | \.yamllint[\w.]*
    | \.?mise\.toml | \.codespellrc | [._]?typos\.toml
    )$""",
    re.VERBOSE,
)
_BESIDE_THE_PRODUCT = re.compile(
    r"(^|/)(docs?|examples?|samples?|demos?|bench(es|marks?)?|fuzz|scripts?|tools?|ci|hack|xtask|\.[^/]+)/"
)


def is_settings(path: str) -> bool:
    """Whether the file configures a runner, a linter or a toolchain, or would be loaded in place of a part of one."""
    if _SETTINGS.search(path):
        return True
    return is_vendored(path) and bool(TEST_LIBRARY.search(path))


def is_surely_test(path: str) -> bool:
    """Whether the path follows a convention that only tests and their data follow."""
    return bool(_SURE_TEST.search(path))


def part_named_like_tests(path: str) -> str | None:
    """Return the outermost folder of the path, or else the file, whose name suggests tests. Products have such too."""
    if path.startswith(".github/"):
        return None
    *folders, name = path.split("/")
    for index, folder in enumerate(folders):
        if _LIKELY_TEST_FOLDER.fullmatch(folder):
            return "/".join(folders[: index + 1])
    return path if _LIKELY_TEST_FILE.fullmatch(name) else None


def is_named_like_helper(path: str) -> bool:
    return bool(_HELPER.search(path.rpartition("/")[2].lower()))


def may_be_test(path: str) -> bool:
    return is_surely_test(path) or bool(part_named_like_tests(path)) or path.endswith("conftest.py")


def is_beside_the_product(path: str) -> bool:
    """Whether the path lies among documents, examples, benchmarks or the developers' tools."""
    return bool(_BESIDE_THE_PRODUCT.search(path))


def is_product_source(path: str) -> bool:
    """Whether the path is that of the project's own code, and suggests no other purpose."""
    if not path.endswith(SOURCE):
        return False
    return not (may_be_test(path) or is_settings(path) or is_beside_the_product(path) or is_vendored(path))
