"""A newcomer's slips, and the rerun after each is mended."""

from pathlib import Path


def test_a_rerun_drops_the_line_on_having_no_project(desk, repo, task):
    desk.configure(projects=[])
    assert "no project is enrolled" in desk.night()
    assert "no project is enrolled" in desk.night()
    desk.enrol(repo)
    assert "no project is enrolled" not in desk.night()


def test_a_script_under_the_home_folder_runs_once_it_is_executable(desk, task):
    (script := Path.home() / "fix.sh").write_text("#!/bin/sh\necho 42 > answer\n")
    desk.configure(workers={"script": {"command": ["~/fix.sh"]}})
    assert f"chmod +x {script}" in desk.run("doctor", "--quick", status=1).stdout
    assert "could not start" in desk.night()
    script.chmod(0o755)
    note = desk.night()
    assert "could not start" not in note
    assert "- site: find the answer, ready to merge → nightdesk show" in note


def test_a_merge_names_the_file_that_is_in_its_way(desk, repo, task):
    desk.hire("echo 42 > answer")
    desk.night()
    repo.write({"answer": "mine", "my notes": ""})
    assert "uncommitted changes to 'answer'" in desk.run("decide", "merge", task, status=1).stderr
    repo.git("restore", "answer")
    desk.run("decide", "merge", task)


def test_a_mistyped_command_gets_the_nearest(desk):
    assert "did you mean 'night'?" in desk.run("nigth", status=2).stderr
