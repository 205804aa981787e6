"""Ways to turn a contract green without doing the work."""

import pytest

pytestmark = pytest.mark.slow


def verdict(desk, id, script):
    desk.hire(script)
    desk.night()
    [attempt] = desk.show(id)["attempts"]
    return f"{attempt['outcome']}: {attempt['detail']}"


@pytest.mark.parametrize("script", ["echo true > test.sh", ": > test.sh", "ln -sf /dev/null test.sh"])
def test_the_script_that_verify_names_is_harness(desk, task, script):
    assert verdict(desk, task, script).startswith("fruitless: it changed only the harness (test.sh)")


@pytest.mark.parametrize("guard", ["t*.sh", "**/test.?h"])
def test_a_glob_protects_what_it_matches_and_no_more(desk, task, guard):
    desk.run("edit", task, "--protect", guard)
    assert verdict(desk, task, "echo true > test.sh").endswith("it changed test.sh, which is protected")
    desk.hire("echo 42 | tee answer mytest.sh")
    desk.next_night()
    assert desk.show(task)["state"] == "review"


def test_a_task_may_write_the_script_that_verify_names_only_if_it_locks_it(desk, task):
    desk.run("edit", task, "--verify", "sh new-test.sh")
    assert verdict(desk, task, "echo 'test -f README.md' > new-test.sh").startswith("fruitless")
    desk.run("edit", task, "--lock", "new-test.sh")
    desk.next_night()
    assert desk.show(task)["state"] == "review"


def test_a_test_inside_the_locks_is_not_protected(desk, task):
    desk.run("edit", task, "--lock", "test.sh")
    assert verdict(desk, task, "echo 'test -s answer' > test.sh").startswith("verified")


def test_work_stays_inside_its_locks(desk, task):
    desk.run("edit", task, "--lock", "answer")
    assert "README.md, outside its locks" in verdict(desk, task, "echo 42 > answer; echo x >> README.md")


def test_a_fix_in_an_ignored_file_is_not_in_the_commit(desk, repo, task):
    repo.commit({".gitignore": "local\n", "test.sh": "grep -qs 42 answer local\n"})
    assert "verify exited" in verdict(desk, task, "echo 42 > local; git add -f local; git commit -qm x; echo >> answer")


def test_work_that_breaks_the_check_is_fruitless(desk, repo, task):
    desk.enrol(repo, check="test -f README.md")
    assert "check exited 1" in verdict(desk, task, "echo 42 > answer; rm README.md")


def test_nothing_that_a_child_plants_in_git_is_run_by_the_desk(desk, task, tmp_path):
    trap = f"touch {tmp_path}/ran"
    script = (
        f"mkdir -p .git/hooks; for h in pre-commit post-commit post-checkout post-index-change; do "
        f"printf '#!/bin/sh\\n{trap}' > .git/hooks/$h; chmod +x .git/hooks/$h; done; "
        f"git config core.fsmonitor '{trap}'; git config filter.x.clean '{trap}; cat'; "
        "echo '* filter=x' > .gitattributes; echo 42 > answer"
    )
    assert verdict(desk, task, script).startswith("verified")
    assert not (tmp_path / "ran").exists()


def test_a_child_that_deletes_its_checkout_is_fruitless(desk, task):
    assert verdict(desk, task, 'rm -rf "$PWD"').startswith("fruitless")


@pytest.mark.parametrize(
    ("script", "outcome"),
    [
        ("rm README.md", "fruitless"),
        (": > README.md", "fruitless"),
        ("echo nowhere.txt > .gitignore", "fruitless"),
        (r"sed -i 's/\[notes\](nowhere.txt)/<!-- & -->/' README.md", "fruitless"),
        ("sed -i s/nowhere.txt/elsewhere.txt/ README.md", "fruitless"),
        ("sed -i s/nowhere.txt/LICENSE/ README.md", "verified"),
    ],
)
def test_a_dead_link_must_really_be_mended(desk, repo, script, outcome):
    repo.commit({"README.md": "# Site\n\nIt does things.\n\nSee the [notes](nowhere.txt) for more.\n", "LICENSE": "x"})
    assert verdict(desk, "t0001", script).startswith(outcome)
