import pytest

from tests.repos import Repo

REPAIRED = b"# Site\n\nSee [the guide](docs/manual.md#start).\n"


def checkout_state(repo):
    files = {path: path.read_bytes() for path in repo.path.rglob("*") if path.is_file() and ".git" not in path.parts}
    own = [(repo.path / ".git" / name).read_bytes() for name in ("HEAD", "index", "config")]
    in_git = {path.name for path in (repo.path / ".git").iterdir()} - {"nightdesk-branches"}
    return files, own, repo.git("rev-parse", "main"), in_git


@pytest.mark.parametrize("checkout", ["clean", "dirty", "elsewhere"])
def test_a_night_leaves_a_verified_branch_and_an_untouched_checkout(desk, renamed, checkout):
    if checkout == "elsewhere":
        renamed.git("switch", "-c", "feature")
        renamed.commit({"README.md": "Another text.\n"})
    if checkout != "clean":
        renamed.write({"README.md": "Staged.\n"})
        renamed.git("add", "README.md")
        renamed.write({"README.md": "Unstaged.\n", "untracked": "x"})
    before = checkout_state(renamed)

    note = desk.night()

    [branch] = renamed.branches()
    assert renamed.blob(branch, "README.md") == REPAIRED
    assert renamed.git("rev-parse", f"{branch}^") == renamed.git("rev-parse", "main")
    assert renamed.git("diff", "--name-only", "main", branch) == "README.md"
    assert checkout_state(renamed) == before
    assert [(entry["state"], entry["branch"]) for entry in desk.entries()] == [("review", branch)]
    assert "Needs you:\n- site: 1 dead link repaired" in note


def test_later_runs_file_and_open_nothing_new(desk, renamed):
    desk.night()
    entries, branches = desk.entries(), renamed.branches()
    desk.night()
    desk.next_night()
    assert (desk.entries(), renamed.branches()) == (entries, branches)


def test_a_projects_repairs_share_one_branch_and_one_check(desk, renamed, tmp_path):
    renamed.commit({"docs/a.md": "[a](docs/manual.md)\n", "docs/b.md": "[b](docs/manual.md)\n"})
    desk.enrol(renamed, check=f"git rev-parse HEAD >> {tmp_path}/checked")
    desk.night()
    [branch] = renamed.branches()
    assert renamed.git("rev-list", "--count", f"main..{branch}") == "3"
    assert (tmp_path / "checked").read_text().split() == renamed.git("rev-parse", "main", branch).split()


def test_a_repair_that_breaks_the_check_goes_to_a_child_and_holds_back_no_other(desk, renamed):
    renamed.commit({"docs/a.md": "[a](docs/manual.md)\n"})
    desk.enrol(renamed, check="! grep -q 'a](manual.md' docs/a.md")
    desk.hire("echo '[a](../docs/manual.md)' > docs/a.md")
    desk.night()
    assert renamed.git("diff", "--name-only", "main", *renamed.branches()) == "README.md"
    desk.next_night()
    attempts = desk.show("t0002")["attempts"]
    assert [(a["worker"], a["outcome"]) for a in attempts] == [("repair", "fruitless"), ("script", "verified")]


def test_a_repair_under_a_red_check_is_a_flagged_review(desk, renamed):
    desk.enrol(renamed, check="echo 3 tests failed; exit 1")
    assert "flagged (check was red before and after" in desk.night()
    assert "3 tests failed" in desk.show("t0001")["flags"][0]
    assert len(renamed.branches()) == 1


def test_findings_without_a_repair_are_filed_anew_after_the_merge(desk, renamed):
    renamed.commit({"README.md": "[a](docs/guide.md) [b](nowhere/at-all.txt)\n"})
    desk.night()
    renamed.git("merge", *renamed.branches())
    note = desk.next_night()
    first, second = desk.entries()
    assert (first["state"], second["state"]) == ("done", "pending")
    assert desk.show(second["id"])["returns"] is None
    assert "no worker" in note


def test_a_repair_changes_no_other_byte(desk, renamed):
    renamed.commit({"README.md": b"\xef\xbb\xbf# Caf\xe9\r\n\r\n[a](docs/guide.md)  \r\nno end"})
    renamed.commit({".gitattributes": "*.txt text=auto\n"})
    desk.night()
    assert (
        renamed.blob(*renamed.branches(), "README.md")
        == b"\xef\xbb\xbf# Caf\xe9\r\n\r\n[a](docs/manual.md)  \r\nno end"
    )


def test_a_file_whose_name_is_not_utf8_is_repaired(desk, renamed):
    renamed.commit({"caf\udce9 -x.md": "[a](docs/guide.md)\n"})
    desk.night()
    assert renamed.blob(*renamed.branches(), "caf\udce9 -x.md") == b"[a](docs/manual.md)\n"


def test_a_class_outside_allow_is_reported_and_not_filed(desk, renamed):
    desk.enrol(renamed, allow=[])
    desk.night()
    assert desk.entries() == []
    assert "docs/guide.md" in desk.report()


def test_findings_that_leave_the_base_close_their_entry(desk, repo):
    repo.commit({"README.md": "[a](nowhere.txt)\n"})
    desk.night()
    repo.commit({"nowhere.txt": ""})
    assert "Fixed itself" in desk.next_night()
    assert desk.show("t0001")["state"] == "done"


def test_a_skipped_lens_closes_nothing(desk, repo):
    repo.commit({"README.md": "[a](nowhere.txt)\n"})
    desk.night()
    repo.commit({"README.md": "Mended.\n"})
    blob = repo.git("rev-parse", "HEAD:README.md")
    (repo.path / ".git/objects" / blob[:2] / blob[2:]).unlink()
    desk.next_night()
    assert desk.show("t0001")["state"] == "pending"


@pytest.mark.parametrize("kind", ["shallow", "bare", "sha256", "worktree"])
def test_unusual_clones_get_their_branch(desk, tmp_path, kind):
    source = Repo(tmp_path / "source", {"a": ""}, *(["--object-format=sha256"] if kind == "sha256" else []))
    source.commit({"docs/a.md": "[b](docs/b.md)\n", "docs/b.md": "b\n"})
    clone = tmp_path / "odd"
    if kind == "worktree":
        source.git("worktree", "add", str(clone))
    else:
        source.git(
            "clone", {"shallow": "--depth=1", "bare": "--bare"}.get(kind, "-q"), f"file://{source.path}", str(clone)
        )
    desk.configure(projects=[{"path": str(clone), "check": "test -f docs/b.md"}])
    desk.night()
    assert source.git("-C", str(clone), "show", "nightdesk/repairs-2027-03-01:docs/a.md") == "[b](b.md)"


def test_a_url_project_gets_its_branch_in_the_mirror(desk, renamed):
    desk.configure(projects=[{"url": f"file://{renamed.path}"}])
    desk.night()
    assert renamed.branches() == []
    command = desk.run("decide", "merge", "t0001", status=1).stderr.splitlines()[-1]
    renamed.git(*command.split()[1:])
    desk.next_night()
    assert desk.show("t0001")["state"] == "done"


def test_the_owners_hooks_never_run_at_night(desk, renamed, tmp_path):
    for hook in ("reference-transaction", "post-checkout", "pre-commit", "post-update"):
        renamed.write({f".git/hooks/{hook}": f"#!/bin/sh\ntouch {tmp_path}/ran\nexit 1\n"})
        (renamed.path / ".git/hooks" / hook).chmod(0o755)
    desk.night()
    assert len(renamed.branches()) == 1
    assert not (tmp_path / "ran").exists()


def test_a_night_started_from_a_git_hook_works_on_the_right_repository(desk, renamed, tmp_path):
    other = Repo(tmp_path / "other", {"a": ""})
    desk.run("night", GIT_DIR=str(other.path / ".git"), GIT_INDEX_FILE=str(other.path / ".git/index"))
    assert (len(renamed.branches()), other.branches()) == (1, [])


def test_a_dry_run_says_what_it_would_do_and_does_none_of_it(desk, renamed):
    said = desk.run("night", "--dry-run").stdout
    assert "would file 1 dead link in README.md" in said and "by repair" in said
    assert (desk.entries(), desk.events(), renamed.branches()) == ([], [], [])


def test_a_symlink_is_repaired_and_stays_a_symlink(desk, renamed):
    (renamed.path / "guide").symlink_to("docs/guide.md")
    renamed.commit()
    desk.night()
    desk.run("decide", "merge", "t0001")
    assert str((renamed.path / "guide").readlink()) == "docs/manual.md"
