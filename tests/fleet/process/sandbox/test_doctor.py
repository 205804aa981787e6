import pytest

from tests.repos import Repo


def statuses(desk, status=0):
    return [(row["check"], row["status"]) for row in desk.json("doctor", status=status)]


def test_a_sound_desk_passes(boxed, task, repo):
    assert statuses(boxed)[:3] == [("config", "ok"), ("repository", "ok"), ("sandbox", "ok")]
    boxed.enrol(repo, reads=["~/mistyped"])
    assert "mistyped, which does not exist" in boxed.run("doctor").stdout


@pytest.mark.parametrize(
    ("mode", "agent", "status"),
    [("auto", False, "warn"), ("auto", True, "fail"), ("required", False, "warn"), ("off", True, "warn")],
)
def test_no_sandbox_fails_only_where_it_stops_work(bare, task, mode, agent, status):
    bare.configure(sandbox=mode, workers={"w": {"agent": "claude"}} if agent else {})
    [row] = [row for row in bare.json("doctor", status=int(status == "fail" or agent)) if row["check"] == "sandbox"]
    assert (row["status"], "bubblewrap" in row["mend"]) == (status, True)


def test_each_repository_is_judged_alone(desk, tmp_path):
    url = Repo(tmp_path / "far", {"a": "1"}).path.as_uri()
    desk.configure(projects=[str(tmp_path / "gone"), {"url": url}, {"url": url, "name": "b", "base": "nope"}])
    rows = [row for row in desk.json("doctor", status=1) if row["check"] == "repository"]
    assert [(row["status"], row["message"]) for row in rows] == [
        ("fail", f"gone: the folder does not exist: {tmp_path}/gone."),
        ("ok", "far: work starts from main."),
        ("fail", "b: the remote has no branch 'nope'."),
    ]


def test_a_wrong_or_missing_config_is_a_failed_check(desk):
    desk.configure(sandbox="sometimes")
    assert statuses(desk, 1) == [("config", "fail")]
    (desk.home / "config.yaml").unlink()
    assert "nightdesk init" in desk.run("doctor", status=1).stdout
