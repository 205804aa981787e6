import json

import pytest

from fleet.ecosystems.guesses import guesses
from fleet.ecosystems.managers import managers

PACKAGE = '[project]\nname = "a"\n[build-system]\nbuild-backend = "flit_core.buildapi"\n'
PYTEST = {"tests/test_a.py": "def test_a(): pass\n"}
IN_VENV = ". .venv/bin/activate && "


@pytest.fixture
def project(tmp_path, monkeypatch):
    """Write a project's files, on a machine that has every package manager."""
    for module in ("python", "javascript"):
        monkeypatch.setattr(f"fleet.ecosystems.{module}.is_installed", lambda _: True)

    def write(files):
        for name, text in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(text)
        return tmp_path

    return write


def node(scripts, **keys):
    return {"package.json": json.dumps({"scripts": scripts, "devDependencies": {"a": "1"}, **keys})}


@pytest.mark.parametrize(
    ("files", "name", "lock"),
    [
        ({"pyproject.toml": PACKAGE, "uv.lock": "", **node({})}, "uv", "uv.lock"),
        ({"pyproject.toml": "[tool.poetry]\n"}, "poetry", None),
        ({"pyproject.toml": "[tool.ruff]\n", "yarn.lock": "", **node({})}, "yarn-classic", "yarn.lock"),
        ({"yarn.lock": "#\n__metadata:\n", **node({})}, "yarn-berry", "yarn.lock"),
        ({"package-lock.json": "", **node({}, packageManager="pnpm@10.0.0")}, "pnpm", None),
        ({"package.json": "not JSON", "package-lock.json": ""}, "npm", "package-lock.json"),
    ],
)
def test_the_first_manager_and_its_lock(project, files, name, lock):
    first = managers(project(files))[0]
    assert (first.name, first.lock) == (name, lock)


@pytest.mark.parametrize(
    ("files", "setup", "check"),
    [
        (
            {"pyproject.toml": PACKAGE + '[dependency-groups]\ntests = ["pytest"]\ndocs = ["sphinx"]', "uv.lock": ""},
            "uv sync --frozen --group=tests",
            "uv run --no-sync python -m pytest",
        ),
        (
            {"pyproject.toml": PACKAGE, "uv.lock": "", "Makefile": "test:\n\tpytest\n", **PYTEST},
            "uv sync --frozen && uv pip install pytest",
            "uv run --no-sync make test",
        ),
        (
            {
                "pyproject.toml": '[tool.poetry.group.qa]\noptional = true\ndependencies = {pytest = "*"}',
                "poetry.lock": "",
            },
            "POETRY_VIRTUALENVS_IN_PROJECT=true poetry install --with=qa",
            "poetry run python -m pytest",
        ),
        (
            {"setup.py": 'E = {"test": ["pytest"], "docs": X}\nsetup(extras_require=E)', ".gitignore": "*.egg-info"},
            "uv venv && uv pip install --python .venv -e '.[test]'",
            IN_VENV + "python -m pytest",
        ),
        (
            {
                "pyproject.toml": PACKAGE
                + '[tool.tox]\nlegacy_tox_ini = """\n[testenv]\ndeps =\n pytest>=7\n py27: b"""',
                "requirements-test.txt": "c\n",
            },
            "uv venv && uv pip install --python .venv -e . -r requirements-test.txt 'pytest>=7'",
            IN_VENV + "python -m pytest",
        ),
        (
            {"requirements.txt": "b\n", "tests/test_a.py": "import unittest\n"},
            "uv venv && uv pip install --python .venv -r requirements.txt",
            IN_VENV + "python -m unittest discover -s tests",
        ),
        ({**node({"test": "jest --watch"}), "package-lock.json": ""}, "npm ci", "npx --no-install jest"),
        (
            {**node({"pretest": "npm run fmt", "fmt": "prettier -w .", "test": "A=1 vitest"}), "pnpm-lock.yaml": ""},
            "pnpm install --frozen-lockfile",
            "A=1 pnpm exec vitest run",
        ),
        (
            {**node({"test": 'echo "Error: no test specified" && exit 1', "build": "tsc"}), "yarn.lock": ""},
            "yarn install --frozen-lockfile",
            "yarn run build",
        ),
        (
            {"pyproject.toml": PACKAGE + '[tool.uv]\ndev-dependencies = ["pytest"]'},
            "uv sync && git clean -fqx uv.lock",
            "uv run --no-sync python -m pytest",
        ),
        (
            {"pyproject.toml": PACKAGE, "setup.cfg": "[tool:pytest]\naddopts = --cov=a\n"},
            "uv venv && uv pip install --python .venv -e . pytest pytest-cov",
            IN_VENV + "python -m pytest",
        ),
        (
            {
                "pyproject.toml": PACKAGE + '[project.optional-dependencies]\ntest = ["pytest"]\nzones = ["pytz"]',
                "test_a.py": "try:\n    import pytz\n",
            },
            "uv venv && uv pip install --python .venv -e '.[test]' pytz",
            IN_VENV + "python -m pytest",
        ),
        (node({"test": "xo", "test:unit": "ava"}), "npm install --no-package-lock", "npm run test:unit"),
        ({**node({"build": "vite"}), "package-lock.json": "", "go.mod": "", "a_test.go": ""}, None, "go test ./..."),
        (node({}, workspaces=["a"]), "npm install --no-package-lock", "npm run test --workspaces --if-present"),
        ({"go.work": "use (\n\t./a\n\t./b\n)\n", "a/a_test.go": ""}, None, "go test ./a/... ./b/..."),
        ({"go.mod": "", "a_test.go": "", "Makefile": "test: fmt\nfmt:\n\tgofmt -s -w .\n"}, None, "go test ./..."),
        ({"api/go.mod": "require b v1\n"}, "cd api && go mod download", "cd api && go vet ./..."),
        ({"Cargo.toml": "[workspace]\n", "a/src/lib.rs": "#[test]"}, "cargo fetch", "cargo test --workspace"),
        ({"Makefile": "check:\n\tblack .\ntest:\n\t./run\n"}, None, "make test"),
    ],
)
def test_the_best_guess(project, files, setup, check):
    assert guesses(project(files))[0][:2] == (setup, check)


def test_the_last_guess_leaves_out_old_pins_and_installs_nothing_undeclared(project):
    files = {"requirements-dev.txt": "pytest==3\nmock==1\ntyped-ast==1\n", "tests/test_a.py": "import mock\nimport b\n"}
    assert guesses(project({"pyproject.toml": PACKAGE, **files}))[-1].setup.endswith("pip install -e . pytest mock")


@pytest.mark.parametrize(
    ("lock", "text", "package"),
    [
        ("yarn.lock", "#\n__metadata:\n  version: 6\n", "@yarnpkg/cli-dist@3"),
        ("pnpm-lock.yaml", "lockfileVersion: '6.0'", "pnpm@8"),
    ],
)
def test_a_manager_that_is_not_installed_is_fetched_at_the_version_of_its_lock(
    project, monkeypatch, lock, text, package
):
    monkeypatch.setattr("fleet.ecosystems.javascript.is_installed", lambda _: False)
    assert guesses(project({**node({"test": "jest"}), lock: text}))[0].setup.startswith(
        f"npx --yes --package {package} "
    )


@pytest.mark.parametrize("installed", [{"corepack"}, {"corepack", "pnpm", "yarn"}])
@pytest.mark.parametrize("pin", ["pnpm@10.0.0", "yarn@4.0.0+sha512.00"])
def test_no_guess_gets_past_the_program_that_verifies_a_pinned_manager(project, monkeypatch, installed, pin):
    monkeypatch.setattr("fleet.ecosystems.javascript.is_installed", installed.__contains__)
    found = guesses(project(node({"test": "eslint . && jest", "build": "tsc"}, packageManager=pin)))
    program = pin.partition("@")[0]
    assert {guess.setup.split()[0] for guess in found} == {program if program in installed else "corepack"}
    assert "npx" not in repr(found)


def test_later_guesses_drop_a_lint_add_a_build_and_never_leave_the_lock(project):
    scripts = {"test": "eslint . && jest", "build": "tsc", "typecheck": "tsc --noEmit"}
    found = guesses(project({**node(scripts), "package-lock.json": ""}))
    assert [guess.check for guess in found[:3]] == ["npm test", "npx --no-install jest", "npm run build && npm test"]
    assert found[0].additions == ("npm run typecheck", "npm run build")
    assert not any("no-package-lock" in guess.setup for guess in found)
