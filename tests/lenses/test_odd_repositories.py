"""Every lens on repositories that are out of the ordinary: right findings or a named skip."""

import json
import os

import pytest

from tests.lenses.helpers import TEXT, object_file
from tests.repos import Repo

WORKFLOW = ".github/workflows/ci.yml"
# Something for each lens to read.
PROJECT = {
    "AGENTS.md": "Run the tests.\n",
    "Makefile": "check:\n\tpytest\n",
    WORKFLOW: "on: push\njobs:\n  test:\n    runs-on: ubuntu-latest\n    steps:\n      - run: pytest\n",
    ".pre-commit-config.yaml": "repos: []\n",
    "package.json": '{"name": "site"}\n',
    "pyproject.toml": '[project]\nname = "site"\n',
    "requirements.txt": "urllib3==1.26.0\n",
    "CODEOWNERS": "* @owner\n",
    "README.md": "# Site\n\n[Guide](docs/old.md)\n",
    "docs/old.md": TEXT,
}
REPAIRED = ("README.md", 3, "docs/new.md")


def build(repo, files=()):
    repo.commit(PROJECT | dict(files))
    repo.move("docs/old.md", "docs/new.md")
    return repo


@pytest.fixture
def scan(desk):
    def scan(path):
        """The dead paths, and each skipped file with its reason."""
        desk.configure(projects=[{"path": str(path), "check": "make check"}])
        result = desk.json("scan", path)
        assert [skip for skip in result["skipped"] if "the lens failed" in skip["reason"] or not skip["reason"]] == []
        dead = [one for one in result["findings"] if one["class"] == "dead-path"]
        found = [(one["file"], one["line"], one["repair"] and one["repair"]["text"]) for one in dead]
        return found, {skip["file"]: skip["reason"] for skip in result["skipped"]}

    return scan


def test_a_shallow_clone_has_the_dead_link_or_a_doubt_and_no_wrong_repair(desk, scan, repo, tmp_path):
    build(repo).git("clone", "-q", "--depth=1", repo.path.as_uri(), tmp_path / "shallow")
    found, _ = scan(tmp_path / "shallow")
    assert set(found) <= {REPAIRED, ("README.md", 3, None)}
    assert "docs/old.md" in [one["subject"] for one in desk.json("scan")["findings"]]


def test_a_bare_repository(scan, repo, tmp_path):
    build(repo).git("clone", "-q", "--bare", repo.path, tmp_path / "bare.git")
    assert scan(tmp_path / "bare.git")[0] == [REPAIRED]


def test_sha256(scan, tmp_path):
    assert scan(build(Repo(tmp_path / "wide", None, "--object-format=sha256")).path)[0] == [REPAIRED]


def test_a_link_into_a_submodule_is_not_dead(scan, repo, tmp_path):
    library = Repo(tmp_path / "library", {"guide.md": TEXT})
    repo.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", library.path, "lib")
    assert scan(build(repo, {"more.md": "[a](lib/guide.md) [b](lib)\n"}).path)[0] == [REPAIRED]


@pytest.mark.parametrize("lost", [["more.md"], [name for name in PROJECT if name not in ("README.md", "docs/old.md")]])
def test_a_missing_blob_is_named_and_hides_no_other_finding(scan, repo, lost):
    build(repo, {"more.md": "# More\n"})
    for name in lost:
        object_file(repo, f"HEAD:{name}").unlink()
    found, skipped = scan(repo.path)
    assert (found, "missing" in skipped[lost[0]]) == ([REPAIRED], True)


def test_spaces_and_bytes_that_are_not_utf8_in_names(desk, scan, repo):
    names = ["a b.md", os.fsdecode(b"caf\xe9.md")]
    workflow = {os.fsdecode(b".github/workflows/\xff x.yml"): PROJECT[WORKFLOW]}
    build(repo, dict.fromkeys(names, "[a](docs/old.md)\n") | workflow)
    assert scan(repo.path)[0] == [REPAIRED, ("a b.md", 1, "docs/new.md"), ("caf\\xe9.md", 1, "docs/new.md")]
    assert "caf\\xe9.md" in desk.run("scan").stdout
    assert "caf%E9.md" in json.dumps(json.loads(desk.run("scan", "--format", "sarif").stdout))


def test_crlf_gives_the_same_answer_as_lf(desk, scan, repo, tmp_path):
    def everything(repo):
        assert scan(repo.path)[0] == [REPAIRED]
        return [(one["class"], one["file"], one["line"], one["subject"]) for one in desk.json("scan")["findings"]]

    windows = build(Repo(tmp_path / "windows"), {name: text.replace("\n", "\r\n") for name, text in PROJECT.items()})
    assert everything(windows) == everything(build(repo))


def test_a_50_mb_markdown_file_is_named(scan, repo):
    found, skipped = scan(build(repo, {"huge.md": b"A line.\n" * 6_250_000}).path)
    assert (found, "larger than" in skipped["huge.md"]) == ([REPAIRED], True)


@pytest.mark.parametrize(
    "text", ["a: [b\n\t: }", "- 1\n- [2]\n", b"\xff\xfe\0a", "a: &a [*a]\njobs: 3\nrepos: {a: 1}\n"]
)
def test_invalid_configs_hide_no_other_finding(scan, repo, text):
    others = ".gitlab-ci.yml .github/dependabot.yml .github/labeler.yml lefthook.yml mkdocs.yml .copier-answers.yml"
    names = [WORKFLOW, ".pre-commit-config.yaml", "package.json", "pyproject.toml", "pnpm-lock.yaml", *others.split()]
    found, skipped = scan(build(repo, dict.fromkeys(names, text)).path)
    assert found == [REPAIRED]
    assert skipped
