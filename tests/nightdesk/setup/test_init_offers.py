import os
import pty
import shutil
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from fleet.home import Home
from nightdesk.runtime import config


@pytest.fixture
def inbox():
    """A webhook on loopback, and the bodies that it got."""
    bodies = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            bodies.append(self.rfile.read(int(self.headers["Content-Length"])).decode())
            self.send_response(200)
            self.end_headers()

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        thread = threading.Thread(target=server.serve_forever, args=[0.02])
        thread.start()
        yield f"json://127.0.0.1:{server.server_port}/", bodies
        server.shutdown()
        thread.join()


@pytest.fixture
def programs(tmp_path):
    """A PATH on which `claude` exists, and `crontab` keeps its table in a file."""
    folder = tmp_path / "bin"
    folder.mkdir()
    table = tmp_path / "table"
    scripts = {"claude": "exit 1", "crontab": f'if [ "$1" = -l ]; then cat {table}; else cat "${{1:--}}" > {table}; fi'}
    table.touch()
    for name, script in scripts.items():
        (folder / name).write_text(f"#!/bin/sh\n{script}\n")
        (folder / name).chmod(0o755)
    return f"{folder}:/usr/bin:/bin"


def on_a_terminal(desk, answers, path, *flags):
    ours, theirs = pty.openpty()
    os.write(ours, "".join(f"{answer}\n" for answer in answers).encode())
    command, env = [sys.executable, "-P", "-m", "nightdesk", "init", *flags], {**os.environ, **desk.env(), "PATH": path}
    status = subprocess.run(command, stdin=theirs, stdout=theirs, stderr=theirs, env=env, timeout=60).returncode
    os.close(theirs)
    os.close(ours)
    assert status == 0
    return config.load(Home(desk.home))


def test_each_offer_has_a_flag(desk, repo, inbox, programs, tmp_path):
    repo.git("remote", "add", "origin", "git@gitlab.example.invalid:me/site.git")
    flags = ["--notify", inbox[0], "--page-url", "https://desk.example.invalid", "--push", "--timer", "cron"]
    desk.run("init", *flags, PATH=programs)
    settings = config.load(Home(desk.home))
    assert (settings.notify, settings.page.url, settings.push) == ([inbox[0]], "https://desk.example.invalid", True)
    assert settings.forges["gitlab.example.invalid"].token_env == "GITLAB_TOKEN"
    assert (len(inbox[1]), "15 4 * * *" in (tmp_path / "table").read_text()) == (1, True)


def test_a_terminal_is_asked_and_a_wrong_address_asked_again(desk, repo, inbox, programs):
    repo.git("remote", "add", "origin", "/srv/site.git")
    settings = on_a_terminal(desk, [inbox[0], "desk", "http://desk.invalid", "n", "y", "n"], programs)
    assert (settings.notify, settings.page.url, settings.push) == ([inbox[0]], "http://desk.invalid", False)
    assert (list(settings.workers), len(inbox[1])) == (["claude"], 1)


def test_enter_turns_nothing_on(desk, programs):
    before = config.load(Home(desk.home))
    assert on_a_terminal(desk, [""] * 5, programs) == before


@pytest.mark.parametrize(("answer", "mode"), [("y", "off"), ("", "auto")])
def test_a_machine_with_no_sandbox_is_asked_about_once(desk, programs, tmp_path, answer, mode):
    shutil.copy("/bin/false", tmp_path / "bin/bwrap")
    del desk.config["sandbox"]
    desk.configure()
    assert "there is no sandbox" in desk.run("init", PATH=programs).stderr
    assert on_a_terminal(desk, [*[""] * 4, answer], programs).sandbox == mode
    assert on_a_terminal(desk, [*[""] * 4, "y"], programs).sandbox == mode


def test_a_test_note_that_fails_exits_1_and_keeps_the_url(desk):
    assert "deliver --test" in desk.run("init", "--notify", "${NOT_YET_SET}", status=1).stderr
    assert config.load(Home(desk.home)).notify == ["${NOT_YET_SET}"]


def test_a_url_that_can_never_work_is_not_saved(desk):
    assert "not a URL that Apprise can use" in desk.run("init", "--notify", "nonsense://x", status=1).stderr
    assert config.load(Home(desk.home)).notify == []


def test_nobody_is_asked_to_push_without_a_remote_or_for_a_second_timer(desk, programs):
    desk.run("init", "--timer", "cron", PATH=programs)
    settings = on_a_terminal(desk, ["", "", "y"], programs)
    assert (settings.push, list(settings.workers)) == (False, ["claude"])


def test_init_says_what_its_changes_still_need(desk, programs):
    desk.run("init", "--timer", "cron", PATH=programs)
    said = desk.run("init", "--push", "--page-url", "https://desk.example.invalid").stderr
    assert "site has no remote 'origin'" in said
    assert "schedule --install" in said


def test_with_nothing_enrolled_the_next_step_is_to_enrol(fresh, repo):
    said = fresh.run("init", repo.path.parent).stdout
    assert ("No project is enrolled" in said, "nightdesk night" in said) == (True, False)


@pytest.mark.parametrize(
    ("host", "variable"),
    [("github.invalid", "GITHUB_TOKEN"), ("gitea.invalid", "GITEA_TOKEN"), ("forgejo.invalid", "GITEA_TOKEN")],
)
def test_each_kind_of_forge_gets_its_usual_token_variable(desk, repo, tmp_path, host, variable):
    only_git = tmp_path / "only-git"
    only_git.mkdir()
    (only_git / "git").symlink_to(shutil.which("git"))
    repo.git("remote", "add", "origin", f"git@{host}:me/site.git")
    desk.run("init", "--push", PATH=str(only_git))
    assert config.load(Home(desk.home)).forges[host].token_env == variable
