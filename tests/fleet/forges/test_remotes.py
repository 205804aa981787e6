"""Recognising a forge and finding its token. Nothing here makes a request."""

from base64 import b64decode

import pytest

from fleet.config.settings import ForgeSettings
from fleet.forges import connect, token
from fleet.forges.interface import ForgeError
from fleet.git.command import Git

REMOTE = "https://gitea.example.invalid/owner/site.git"


def with_token(remote=REMOTE, **section):
    return connect(remote, {"gitea.example.invalid": ForgeSettings(**section)})


def token_of(forge):
    return b64decode(forge.git_environment()["GIT_CONFIG_VALUE_0"].split()[-1]).decode().partition(":")[2]


@pytest.mark.parametrize(
    ("remote", "kind", "root"),
    [
        ("https://github.com/o/r.git", "GitHub", "https://api.github.com"),
        ("https://me:secret@GitHub.com/o/r/\n", "GitHub", "https://api.github.com"),
        ("git@github.com:o/r.git", "GitHub", "https://api.github.com"),
        ("ssh://git@ssh.github.com:443/o/r.git", "GitHub", "https://api.github.com"),
        ("acme@acme.ghe.com:o/r.git", "GitHub", "https://api.acme.ghe.com"),
        ("https://github.example.invalid/o/r", "GitHub", "https://github.example.invalid/api/v3"),
        ("gitlab.com:group/team/r.git", "GitLab", "https://gitlab.com/api/v4"),
        ("git+ssh://git@gitlab-ce.example.invalid:2222/g/r", "GitLab", "https://gitlab-ce.example.invalid/api/v4"),
        ("git@codeberg.org:o/r.git", "Gitea", "https://codeberg.org/api/v1"),
        ("http://forgejo.invalid:3000/code/o/r.git", "Gitea", "http://forgejo.invalid:3000/code/api/v1"),
    ],
)
def test_the_forge_is_recognised_from_the_remote(remote, kind, root):
    forge = connect(remote, {})
    assert (type(forge).__name__, forge.api.root) == (kind, root)


@pytest.mark.parametrize("remote", ["/srv/r.git", "../r", "./a:b/r", "file:///srv/r.git", "hg::https://a.invalid/o/r"])
def test_a_path_or_a_foreign_transport_is_no_forge(remote):
    assert connect(remote, {}) is None


def test_the_key_with_the_port_outranks_the_bare_host():
    configured = {"Git.invalid": ForgeSettings(kind="none"), "git.invalid:3000": ForgeSettings(kind="forgejo")}
    assert connect("https://git.invalid/o/r", configured) is None
    assert connect("http://git.invalid:3000/o/r", configured).api.root == "http://git.invalid:3000/api/v1"
    assert (
        connect("http://[::1]:3000/o/r", {"[::1]": ForgeSettings(kind="gitea")}).api.root == "http://[::1]:3000/api/v1"
    )


@pytest.mark.parametrize(
    ("remote", "section", "mend"),
    [
        ("https://me:secret@git.invalid:8443/o/r", {}, "`forges: git.invalid:8443:` in config.yaml, set `kind`"),
        ("https://me:secret@git.invalid:port/o/r", {}, "no usable host and port"),
        ("https://me:secret@gitea.example.invalid/r", {}, "an owner and a repository"),
        (REMOTE, {"api": "gitea.example.invalid/api/v1"}, "must be an http"),
        (REMOTE, {"api": "https://me:secret@gitea.example.invalid"}, "no user, password"),
    ],
)
def test_what_cannot_be_used_is_named_without_its_password(remote, section, mend):
    with pytest.raises(ForgeError, match=mend) as raised:
        with_token(remote, **section)
    assert "secret" not in str(raised.value)


@pytest.mark.parametrize(
    "remote", ["git@gitea.example.invalid:o/r.git", "https://gitea.example.invalid.other.invalid/o/r.git"]
)
def test_git_gets_no_token_over_ssh_or_for_another_host(remote):
    assert with_token(remote, token_command="echo secret").git_environment() == {}


def test_the_command_runs_once_and_only_when_needed(tmp_path):
    runs = tmp_path / "runs"
    forge = with_token(token_command=f"echo ran >> '{runs}'; printf ' secret\\r\\nlogin: me\\n'")
    assert not runs.exists()
    assert token_of(forge) == token_of(forge) == "secret"
    assert runs.read_text() == "ran\n"


def test_the_users_own_git_settings_stay(repo, monkeypatch):
    own = {"GIT_CONFIG_COUNT": "1", "GIT_CONFIG_KEY_0": "user.name", "GIT_CONFIG_VALUE_0": "Me", "FORGE": "secret"}
    for name, value in own.items():
        monkeypatch.setenv(name, value)
    listed = Git(repo.path).text("config", "--list", env=with_token(token_env="FORGE").git_environment())
    assert "user.name=Me" in listed and f"http.{REMOTE}.extraheader=Authorization: Basic" in listed


@pytest.mark.parametrize(
    ("section", "mend"),
    [
        ({}, "set `token_env` or `token_command` under `forges: 127.0.0.1:`"),
        ({"token_env": "NEVER_SET"}, "NEVER_SET holds no token; set it"),
        ({"token_command": "true"}, "holds no token"),
        ({"token_command": "echo Token: secret"}, "holds spaces"),
        ({"token_command": "echo secret; echo secret >&2; exit 3"}, "exit 3"),
        ({"token_command": "echo secret; sleep 60"}, "no answer"),
    ],
)
def test_a_missing_token_names_the_mend(section, mend, monkeypatch):
    if "sleep" in section.get("token_command", ""):
        monkeypatch.setattr(token, "TIMEOUT_S", 0.1)
    with pytest.raises(ForgeError, match=mend) as raised:
        token.ForgeToken("127.0.0.1", ForgeSettings(**section)).value()
    assert "secret" not in str(raised.value)
