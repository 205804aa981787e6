import pytest

from tests.repos import Repo

DEAD = ("--class", "dead-path")


@pytest.fixture
def broken(repo):
    repo.commit({"README.md": "# Site\n\n[Guide](docs/old.md#top)\n", "docs/old.md": "# Top\n"})
    repo.move("docs/old.md", "docs/new.md")
    return repo


def test_a_finding_has_the_public_fields_and_needs_no_config(fresh, broken):
    result = fresh.json("scan", broken.path, *DEAD)
    (finding,) = result["findings"]
    assert "docs/old.md" in finding.pop("message")
    assert finding == {
        "project": "site",
        "class": "dead-path",
        "action": "file",
        "file": "README.md",
        "line": 3,
        "subject": "docs/old.md#top",
        "repair": {"path": "docs/new.md", "text": "docs/new.md#top"},
    }
    assert result["skipped"] == []
    assert not (fresh.home / "config.yaml").exists()


def test_findings_go_to_stdout_and_the_count_to_stderr(fresh, broken, monkeypatch):
    monkeypatch.chdir(broken.path / "docs")
    result = fresh.run("scan", *DEAD)
    assert result.stdout.startswith("site\n  To file\n    README.md\n         3  dead-path  ")
    assert result.stdout.endswith("\n            repair: docs/new.md#top\n\n")
    assert result.stderr == "1 finding in 1 project: 1 to file, 1 with a repair.\n"


def test_two_paths_into_one_repository_scan_it_once(fresh, broken):
    broken.commit({"docs/HEAD": "not git's\n"})
    result = fresh.json("scan", broken.path, broken.path / "docs", *DEAD)
    assert (len(result["findings"]), result["skipped"]) == (1, [])


def test_a_path_means_head_and_no_path_means_the_base(desk, broken):
    broken.git("switch", "-qc", "older", "HEAD~")
    assert desk.json("scan", broken.path, *DEAD)["findings"] == []
    assert len(desk.json("scan", *DEAD)["findings"]) == 1
    assert (desk.events(), desk.entries()) == ([], [])


def test_rev_and_class_narrow_it(desk, broken):
    assert desk.json("scan", broken.path, "--rev", "HEAD~", *DEAD)["findings"] == []
    assert desk.json("scan", "--rev", "main~", *DEAD)["findings"] == []
    assert desk.json("scan", "--class", "doubtful-path")["findings"] == []
    assert len(desk.json("scan", "--class", "dead-path", "--rev", "main")["findings"]) == 1


def test_a_class_outside_allow_is_only_reported(desk, broken):
    desk.enrol(broken, allow=[], name="web")
    (finding,) = desk.json("scan", broken.path, *DEAD)["findings"]
    assert (finding["project"], finding["action"]) == ("web", "report")


def test_wrong_arguments_are_named(fresh, broken, tmp_path):
    assert "did you mean 'dead-path'?" in fresh.run("scan", broken.path, "--class", "deadpath", status=2).stderr
    assert "no commit 'nope'" in fresh.run("scan", broken.path, "--rev", "nope", status=2).stderr
    assert "does not exist" in fresh.run("scan", tmp_path / "nope", status=2).stderr
    assert "not in a git repository" in fresh.run("scan", tmp_path, status=2).stderr


def test_an_empty_or_missing_repository_is_skipped_and_hides_no_other(desk, broken, tmp_path):
    empty = Repo(tmp_path / "empty")
    desk.configure(projects=[str(empty.path), str(tmp_path / "gone"), str(broken.path)])
    result = desk.json("scan", "--class", "dead-path")
    assert len(result["findings"]) == 1
    assert {skip["project"]: skip["reason"] for skip in result["skipped"]} == {
        "empty": "it is empty, with no commits yet",
        "gone": f"the folder does not exist: {tmp_path}/gone",
    }
    assert "no commits yet" in desk.run("scan", empty.path).stdout
