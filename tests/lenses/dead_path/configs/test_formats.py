import pytest

from tests.lenses.dead_path.configs.helpers import CI, filters, found, job, repaired_text, reported
from tests.lenses.helpers import TEXT

HOOK = "repos:\n- repo: local\n  hooks:\n  - id: check\n    language: system\n"


@pytest.mark.parametrize(
    ("file", "text"),
    [
        (CI, filters("old/**/*.py", "!old/run.py")),
        (
            CI,
            "\ufeff# für 😀\r\n"
            + job("run: |\n          echo é\n          python './old/run.py'").replace("\n", "\r\n"),
        ),
        (CI, job("uses: ./old")),
        (CI, job("run: make\n        working-directory: old")),
        (CI, job("run: pip install -r old/run.py")),
        (".github/CODEOWNERS", "# é\n[Section]\n/old/ @a\nold/*.py @b\n"),
        (".github/dependabot.yml", "updates:\n- directory: /old\n- directories: ['/', '/old/*']\n"),
        (".github/labeler.yml", "a:\n- changed-files:\n  - any-glob-to-any-file: old/*.{py,sh}\nb: [old/**]\n"),
        (".pre-commit-config.yaml", HOOK + "    entry: python old/run.py\n    files: ^(x|old/run\\.py)$\n"),
        (".pre-commit-config.yaml", "exclude: |\n  (?x)^(\n    x|  # why\n    old/.*\n  )$\n"),
        ("pyproject.toml", '# it\'s é\n[project]\nreadme = \'old/run.py\'\n[tool."a"]\nfiles = ["old/run.py"]\n'),
        ("package.json", '\ufeff{"é": "\\"", "bin": {"a": "./old/run.py"}, "scripts": {"a": "python old/run.py"}}'),
        ("Cargo.toml", '[workspace]\nmembers = ["old"]\n[[bin]]\npath = "old/run.py"\n'),
        ("crate/Cargo.toml", '[dependencies]\na = { path = "../old" }\n'),
        ("CLAUDE.md", "Run `old/run.py`, in `old/`.\n\n@old/run.py\n"),
    ],
)
def test_a_moved_path_is_repaired_and_no_other_byte_changes(repo, file, text):
    repo.commit({file: text, "old/run.py": TEXT, "old/Cargo.toml": "[package]\n"})
    repo.move("old", "new")
    assert repaired_text(repo, file) == text.replace("old", "new")
    assert {finding.repair.prose for finding in found(repo)} == {file == "CLAUDE.md"}


@pytest.mark.parametrize(
    ("file", "text"),
    [
        (CI, job("run: curl -o tools/gone.sh $URL", "run: sh tools/gone.sh")),
        (CI, job("run: test -f tools/gone.sh && sh tools/gone.sh")),
        (CI, job("run: sh tools/gone.sh || true")),
        (CI, job("run: cd $DIR && sh tools/gone.sh")),
        (CI, job("run: |\n          cat <<END\n          sh tools/gone.sh\n          END")),
        (CI, job("uses: actions/download-artifact@v4", "run: sh tools/gone.sh")),
        (CI, job("run: git checkout v1", "run: sh tools/gone.sh")),
        (CI, job("run: sh tools/gone.sh", checkout="{uses: actions/checkout@v4, with: {repository: a/b}}")),
        (CI, job("{uses: actions/checkout@v4, with: {repository: a/b, path: b}}", "uses: ./b/action")),
        (CI, job("run: sh built/run.sh")),
        (CI, filters("setup.py", "**.rs", ".cargo/**", "tools/kept.pyi?")),
        (".github/CODEOWNERS", "kept.py @a\n*.go @b\n/never/ @c\n"),
        (".github/dependabot.yml", "updates:\n- {directory: /next, target-branch: next}\n"),
        (".github/labeler.yml", "a:\n- head-branch: [tools/gone.sh]\n"),
        (".pre-commit-config.yaml", "exclude: ^(.*)*(a+)+$|kept.py\n"),
        ("package.json", '{"main": "index.js", "files": ["dist"], "scripts": {"a": "node dist/a.js"}}'),
        ("tests/fixtures/a/Cargo.toml", '[lib]\npath = "none.rs"\n'),
        ("Cargo.toml", '[dependencies]\na = { path = "../beside" }\n'),
        ("AGENTS.md", "See `kept.py`, `a/b.py`, @someone and @scope/name.js.\n```\n`tools/gone.sh`\n```\n"),
    ],
)
def test_what_is_made_elsewhere_or_kept_in_case_is_not_reported(repo, file, text):
    files = {"tools/gone.sh": TEXT, "tools/kept.py": "1", "tools/setup.py": "2", ".gitignore": "built/\n"}
    assert reported(repo, {**files, file: text}, {"tools/gone.sh": None}) == []


def test_a_missing_script_is_dead_only_when_nothing_could_have_made_it(repo):
    workflow = job("run: sh a.sh", "run: sh b.sh")
    assert reported(repo, {CI: workflow}) == [("dead-path", "a.sh"), ("doubtful-path", "b.sh")]


def test_a_missing_reusable_workflow_is_dead(repo):
    called = "./.github/workflows/none.yml"
    assert reported(repo, {CI: f"jobs:\n  a:\n    uses: {called}\n"}) == [("dead-path", called)]


def test_a_misspelt_file_is_repaired_after_the_script_returns_to_its_folder(repo):
    text = job("run: pushd $A; cp b c; popd; install -Dm644 LICENCE-MIT $A/LICENCE-MIT")
    assert repaired_text(repo, CI, {CI: text, "LICENSE-MIT": TEXT}) == text.replace("LICENCE", "LICENSE", 1)


def test_a_pattern_is_not_repaired_to_one_that_is_already_listed(repo):
    repo.commit({CI: filters("a.py", "b.py", "c.yml", "c.yaml"), "a.py": TEXT, "c.yaml": "c"})
    repo.move("a.py", "b.py")
    assert [(each.subject, each.repair) for each in found(repo)] == [("a.py", None)]


def test_a_glob_is_not_repaired_to_a_folder_where_it_matches_nothing(repo):
    repo.commit({CI: filters("old/auth*"), "old/a.py": TEXT})
    repo.move("old", "new")
    assert [(each.subject, each.repair) for each in found(repo)] == [("old/auth*", None)]


def test_backticks_count_only_in_a_line_older_than_the_removal(repo):
    first = {"AGENTS.md": "Run `a/old.py`.\n", "a/old.py": TEXT, "a/other.py": "1"}
    later = {"AGENTS.md": "Run `a/old.py`.\nWe dropped `a/other.py`.\n"}
    assert reported(repo, first, {"a/old.py": None, "a/other.py": None}, later) == [("dead-path", "a/old.py")]


def test_a_symlink_to_a_moved_file_names_its_new_place(repo):
    (repo.path / "link").symlink_to("old.txt")
    repo.commit({"old.txt": TEXT})
    repo.move("old.txt", "new.txt")
    assert [each.message for each in found(repo)] == ["old.txt no longer exists; the path means new.txt"]


BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40))


@pytest.mark.parametrize(
    ("file", "data"),
    [
        (CI, "a: [b"),
        (CI, BOMB),
        (CI, "a: &a [*a]"),
        (CI, "[" * 50_000),
        (CI, b"a: \xff"),
        ("Cargo.toml", "[package"),
        ("Cargo.toml", "a = " + "[" * 5000),
        ("package.json", "{,}"),
        ("package.json", "[" * 50_000),
    ],
    ids=range(9),
)
def test_a_malformed_file_is_a_named_skip(repo, file, data):
    assert set(reported(repo, {file: data})) == {("skip", file)}


@pytest.mark.parametrize(("glob", "file"), [("**.js", "deep/a.js"), ("*.jsx?", "a.jsx"), ("**/*.js", "a.js")])
def test_a_glob_in_the_workflows_own_dialect_follows_its_folder(repo, glob, file):
    repo.commit({CI: filters(f"old/{glob}"), f"old/{file}": TEXT})
    repo.move("old", "new")
    assert repaired_text(repo, CI) == filters(f"new/{glob}")
