"""GitPython is slow to import, so only a command that has work for it does."""

from datetime import timedelta


def imports_gitpython(desk, *args):
    process = desk.start(*args, PYTHONPROFILEIMPORTTIME="1")
    _, stderr = process.communicate()
    assert process.returncode == 0, stderr
    modules = {line.rpartition("|")[2].strip() for line in stderr.splitlines()}
    assert "fleet.home" in modules
    return "git" in modules


def test_the_queues_verbs_and_a_scan_do_not_import_it(desk, renamed):
    add = ("add", "--id", "a", "--project", "site", "--title", "a task", "--verify", "sh test.sh")
    for args in (add, ("show", "a"), ("list",), ("claim", "a", "--as", "ann"), ("scan",)):
        assert not imports_gitpython(desk, *args), args


def test_only_a_night_with_something_to_try_imports_it(desk, renamed):
    assert imports_gitpython(desk, "night")
    assert [entry["state"] for entry in desk.entries()] == ["review"]
    desk.date += timedelta(days=1)
    assert not imports_gitpython(desk, "night")


def test_a_gitpython_that_cannot_load_is_explained(desk, repo, task):
    token = desk.json("claim", task, "--as", "ann")["token"]
    repo.git("switch", "-qc", "work")
    repo.commit({"answer": "42\n"})
    process = desk.start("finish", task, "--token", token, "--rev", "work", GIT_PYTHON_GIT_EXECUTABLE="no-such-git")
    assert "GitPython cannot be loaded: Failed to initialize: Bad git executable" in "".join(process.communicate())
    assert process.returncode != 0
    assert not (desk.home / "logs" / "bugs.log").exists()
