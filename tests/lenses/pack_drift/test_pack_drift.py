"""Copies of a pack's files."""

import shutil

import pytest

from fleet.config.settings import Pack, Settings
from lenses.contract import apply_edits, why_not_fixed
from lenses.scan import scan
from tests.lenses.helpers import target
from tests.repos import Repo

OLD, MIDDLE, NEW = (f"line-length = {width}\n" for width in (80, 100, 120))


@pytest.fixture
def pack(tmp_path):
    pack = Repo(tmp_path / "tools", {"ruff.toml": OLD, "README.md": "old\n", "LICENSE-MIT": "old\n", "unused": "1"})
    pack.commit({"ruff.toml": MIDDLE})
    pack.commit({"ruff.toml": NEW, "README.md": "new\n", "LICENSE-MIT": "new\n"})
    return pack


def at(repo, *packs, revision="HEAD", **keys):
    listed = [Pack(path=str(pack.path), **keys) for pack in packs]
    return target(repo.path, revision)._replace(settings=Settings(projects=[], packs=listed))


def verdicts(repo, *packs, **keys):
    seen = scan(at(repo, *packs, **keys), ["pack-drift"])
    assert not seen.skips
    return {f.file: "report" if f.report else apply_edits(repo.blob("HEAD", f.file), [f.repair]) for f in seen.findings}


@pytest.mark.parametrize(
    ("copy", "verdict"),
    [
        (OLD, NEW.encode()),
        (MIDDLE, NEW.encode()),
        (OLD.replace("\n", "\r\n"), NEW.replace("\n", "\r\n").encode()),
        (NEW, None),
        (NEW.replace("\n", "\r\n"), None),
        (OLD + "fix = true\n", "report"),
    ],
)
def test_an_older_copy_is_updated_and_an_edited_one_reported(repo, pack, copy, verdict):
    repo.commit({"ruff.toml": copy})
    assert verdicts(repo, pack).get("ruff.toml") == verdict


def test_a_packs_own_papers_are_shared_only_when_named(repo, pack):
    repo.commit({"ruff.toml": OLD, "README.md": "mine\n", "LICENSE-MIT": "old\n"})
    assert verdicts(repo, pack).keys() == {"ruff.toml"}
    assert verdicts(repo, pack, files=["LICENSE*"]) == {"LICENSE-MIT": b"new\n"}


def test_a_pack_applies_to_its_projects_at_its_base(repo, pack):
    repo.commit({"ruff.toml": OLD})
    pack.git("branch", "stable", "HEAD~")
    assert verdicts(repo, pack, projects=["other"]) == {}
    assert verdicts(repo, pack, base="stable") == {"ruff.toml": MIDDLE.encode()}


def test_a_pack_is_not_compared_with_itself_or_its_clone(pack, tmp_path):
    assert verdicts(pack, pack, revision="HEAD~") == {}
    pack.git("clone", "-q", pack.path, tmp_path / "clone")
    assert verdicts(Repo(tmp_path / "clone"), pack, revision="HEAD~") == {}


def test_two_packs_that_disagree_are_reported(repo, pack, tmp_path):
    other = Repo(tmp_path / "other", {"ruff.toml": OLD})
    repo.commit({"ruff.toml": OLD})
    assert verdicts(repo, pack, other) == {}
    other.commit({"ruff.toml": "line-length = 1\n"})
    assert verdicts(repo, pack, other) == {"ruff.toml": "report"}


def test_object_formats_and_odd_names_make_no_difference(pack, tmp_path):
    name = "a b/caf\udce9 *"
    pack.commit({name: b"\0old\r\n"})
    pack.commit({name: b"\0new\r\n"})
    project = Repo(tmp_path / "wide", {name: b"\0old\r\n", "ruff.toml": NEW}, "--object-format=sha256")
    assert verdicts(project, pack) == {name: b"\0new\r\n"}


@pytest.mark.parametrize(("copy", "reason"), [(OLD + "#\n", "not the pack's newest"), (MIDDLE, "adds a fault")])
def test_only_the_newest_version_meets_the_contract(repo, pack, copy, reason):
    repo.commit({"ruff.toml": OLD})
    before = at(repo, pack)
    wanted = [finding.identity for finding in scan(before, ["pack-drift"]).findings]
    repo.commit({"ruff.toml": copy})
    assert reason in why_not_fixed(before, at(repo, pack), wanted)


def test_a_url_pack_is_fetched_once_a_night_and_followed_through_every_release(desk, repo, pack, tmp_path, monkeypatch):
    repo.commit({"ruff.toml": OLD})
    desk.enrol(Repo(tmp_path / "api", {"ruff.toml": MIDDLE}))
    desk.configure(packs=[{"url": pack.path.as_uri()}])
    monkeypatch.setenv("GIT_TRACE", str(tmp_path / "trace"))
    desk.night()
    monkeypatch.delenv("GIT_TRACE")
    assert (tmp_path / "trace").read_text().count("built-in: git fetch") == 1
    for width in range(3):
        desk.run("decide", "merge", *(entry["id"] for entry in desk.json("list")))
        assert (repo.path / "ruff.toml").read_text() == (pack.path / "ruff.toml").read_text()
        pack.commit({"ruff.toml": f"line-length = {width}\n"})
        desk.next_night()
        assert [entry["state"] for entry in desk.json("list")] == ["review", "review"]


def test_a_newer_hook_is_no_fault_until_it_is_merged_and_is_then_installed(desk, repo, pack):
    pack.commit({".githooks/pre-push": "#!/bin/sh\n"})
    pack.commit({".githooks/pre-push": "#!/bin/sh\nmake test\n"})
    repo.commit({".githooks/pre-push": "#!/bin/sh\n"})
    hook = shutil.copy(repo.path / ".githooks/pre-push", repo.path / ".git/hooks/pre-push")
    hook.chmod(0o755)
    desk.configure(packs=[str(pack.path)])
    desk.night()
    desk.run("decide", "merge", "t0001")
    desk.next_night()
    assert "make test" in hook.read_text()


@pytest.mark.parametrize("key", ["path", "url"])
def test_a_pack_that_cannot_be_reached_is_skipped_and_closes_nothing(desk, repo, pack, key):
    repo.commit({"ruff.toml": OLD})
    desk.configure(packs=[{key: str(pack.path)}])
    desk.night()
    shutil.rmtree(pack.path)
    desk.next_night()
    [skip] = [event for event in desk.events("skipped") if event["class"] == "pack-drift"]
    assert "the pack tools cannot be read" in skip["reason"]
    assert [entry["state"] for entry in desk.entries()] == ["review"]


def test_an_unedited_copy_of_a_file_that_left_its_pack_is_reported(repo, pack, tmp_path):
    pack.commit({"edited": "pack's\n", "empty": ""})
    pack.commit(
        {"ruff.toml": None, ".ruff.toml": NEW, "unused": None, "README.md": None, "edited": None, "empty": None}
    )
    repo.commit(
        {"ruff.toml": OLD.replace("\n", "\r\n"), "unused": "1", "README.md": "new\n", "edited": "mine", "empty": ""}
    )
    findings = scan(at(repo, pack), ["pack-drift"]).findings
    assert [(finding.file, finding.report, finding.message.partition(" has ")[2]) for finding in findings] == [
        ("ruff.toml", True, "renamed to .ruff.toml"),
        ("unused", True, "removed"),
    ]
    assert verdicts(repo, pack, Repo(tmp_path / "other", {"unused": "1"})).keys() == {"ruff.toml"}
    assert verdicts(pack, pack, revision="HEAD~") == {}
