"""A commit of the desk's is what the owner's own `git commit` would have made."""

import os
import subprocess

import pytest

from drain.reviews.commits.messages import conventional_line
from drain.reviews.commits.style import Convention
from drain.reviews.forge_escape import escape_text
from fleet.git import filters
from fleet.git.as_owner import OwnersGit
from fleet.git.clone import Clone
from gate.model.roles import Refused
from tests.repos import Repo
from tests.tools import need

TOKEN = "ghp_" + "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7cF0hJ3kL6"
CRYPT = {".gitattributes": "private/** filter=git-crypt\n", "private/old": "old secret\n"}


@pytest.fixture
def site(tmp_path, desk):
    repo = Repo(tmp_path / "site", {"test.sh": "test -f done\n"})
    desk.enrol(repo)
    return repo


@pytest.fixture
def with_tool(monkeypatch):
    return lambda name: monkeypatch.setenv("PATH", f"{need(name).parent}{os.pathsep}{os.environ['PATH']}")


@pytest.fixture
def encrypted(site, with_tool):
    with_tool("git-crypt")
    site.git("crypt", "init")
    site.commit(CRYPT)
    return site


def work(desk, script, **task):
    desk.hire(f"touch done; {script}")
    id = desk.add("--weak-verify", **task)
    desk.run("night")
    return id


def ssh_key(site, path, passphrase=""):
    subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", passphrase, "-f", path], check=True)
    signers = path.with_suffix(".signers")
    signers.write_text(f"* {path.with_suffix('.pub').read_text()}")
    settings = {"gpg.format": "ssh", "user.signingkey": path, "gpg.ssh.allowedSignersFile": signers}
    for key, value in {**settings, "commit.gpgsign": "true"}.items():
        site.git("config", key, value)


def test_work_and_its_merge_have_the_owners_identity_signature_and_style(desk, site, tmp_path):
    (tmp_path / "identity").write_text("[user]\nname = At Work\nemail = work@example.org\n")
    site.git("config", "--global", f"includeIf.gitdir:{site.path}/.path", tmp_path / "identity")
    site.commit({".commitlintrc.json": '{"rules": {"type-enum": [2, "always", ["change", "docs"]]}}'})
    ssh_key(site, tmp_path / "key")
    desk.configure(commit={"signoff": True, "sign": False})
    desk.enrol(site, commit={"sign": "auto"})
    id = work(desk, "", title="Bump @types/mocha.")
    site.commit({"other": ""})
    desk.run("decide", "merge", id)
    owner = site.git("log", "-1", "--format=%an <%ae>", "main^1")
    for commit in ("main", "main^2"):
        assert site.git("log", "-1", "--format=%G? %an <%ae>", commit) == f"G {owner}"
    assert site.git("log", "-1", "--format=%s", "main").startswith("change: merge branch")
    assert site.git("log", "-1", "--format=%B", "main^2").splitlines() == [
        "change: bump `@types/mocha`",
        "",
        f"Nightdesk-Entry: {id}",
        "Nightdesk-Made-By: script",
        f"Signed-off-by: {owner}",
    ]


def test_a_key_that_needs_a_prompt_is_not_used_and_the_note_says_so(desk, site, tmp_path):
    ssh_key(site, tmp_path / "key", "a passphrase")
    desk.configure(commit={"author": "Night Shift <night@example.org>"})
    work(desk, "")
    assert site.git("log", "-1", "--format=%G? %an", *site.branches()) == "N Night Shift"
    assert "not signed" in desk.run("brief").stdout


@pytest.mark.slow
@pytest.mark.parametrize(("passphrase", "signatures"), [("", ["G"]), ("a passphrase", [])])
def test_gpg_signs_without_a_dialog_or_not_at_all(desk, site, tmp_path_factory, monkeypatch, passphrase, signatures):
    home = tmp_path_factory.mktemp("g")
    monkeypatch.setenv("GNUPGHOME", str(home))
    (home / "ask").write_text(f"#!/bin/sh\ntouch {home}/asked\n")
    (home / "ask").chmod(0o700)
    (home / "gpg-agent.conf").write_text(f"pinentry-program {home}/ask\ndefault-cache-ttl 0\n")
    make = ["gpg", "--batch", "--pinentry-mode=loopback", "--passphrase", passphrase, "--quick-gen-key"]
    try:
        subprocess.run([*make, "key@example.org", "ed25519"], check=True, capture_output=True)
        site.git("config", "user.signingkey", "key@example.org")
        desk.configure(commit={"sign": True})
        work(desk, "")
        assert [site.git("log", "-1", "--format=%G?", branch) for branch in site.branches()] == signatures
        assert not (home / "asked").exists()
    finally:
        subprocess.run(["gpgconf", "--kill", "gpg-agent"], check=True)


def test_litter_and_nested_repositories_stay_out_and_line_endings_are_the_owners(desk, site, tmp_path):
    site.commit({".gitignore": "!wanted.log\n", "dos.txt": "old\r\n"})
    (tmp_path / "ignore").write_text("*.tmp\n")
    site.git("config", "core.excludesFile", tmp_path / "ignore")
    site.git("config", "core.autocrlf", "input")
    site.write({".git/info/exclude": "*.log\n"})
    nested = "git init -q empty; git clone -q . full"
    work(desk, rf"touch a.tmp a.log wanted.log; printf 'a\r\n' | tee new.txt >> dos.txt; {nested}")
    (branch,) = site.branches()
    assert site.git("diff", "--name-only", "main", branch).split() == ["done", "dos.txt", "new.txt", "wanted.log"]
    assert site.blob(branch, "new.txt") == b"a\n"
    assert site.blob(branch, "dos.txt") == b"old\r\na\r\n"


def test_a_new_file_is_encrypted_and_judged_in_plain_text(desk, encrypted):
    verify = "grep -q ACME private/new && ! grep -q secret private/old private/copy"
    id = work(desk, "echo ACME > private/new; cp private/old private/copy", verify=verify)
    assert encrypted.blob(*encrypted.branches(), "private/new").startswith(b"\0GITCRYPT")
    desk.run("decide", "merge", id)
    assert (encrypted.path / "private/new").read_text() == "ACME\n"
    assert (encrypted.path / "private/copy").read_text() == "old secret\n"
    assert not encrypted.git("status", "--porcelain")


@pytest.mark.slow
def test_a_revision_does_not_encrypt_the_earlier_work_again(desk, encrypted):
    id = work(desk, "echo one > private/first; echo one > private/second")
    encrypted.commit({"other": ""})
    desk.hire("echo two >> private/second")
    desk.run("decide", "revise", id, "--note", "Add a line")
    desk.next_night()
    desk.run("decide", "merge", id)
    assert (encrypted.path / "private/first").read_text() == "one\n"
    assert (encrypted.path / "private/second").read_text() == "one\ntwo\n"


def test_work_is_not_merged_in_plain_text_once_the_base_encrypts_its_file(desk, encrypted):
    id = work(desk, "echo ACME > customers")
    encrypted.commit({".gitattributes": CRYPT[".gitattributes"] + "customers filter=git-crypt\n"})
    refused = desk.run("decide", "merge", id, status=Refused.exit_code)
    assert "it holds customers without the filter" in refused.stderr
    assert not encrypted.git("ls-tree", "main", "customers")
    desk.hire("touch done; echo ACME and others > customers")
    desk.run("decide", "revise", id, "--note", "Name the others")
    desk.next_night()
    desk.run("decide", "merge", id)
    commits = encrypted.git("rev-list", "main", "--", "customers").split()
    assert [encrypted.blob(commit, "customers")[:9] for commit in commits] == [b"\0GITCRYPT"]


def test_work_that_no_filter_ran_on_is_told_from_filtered_work(encrypted):
    start = encrypted.git("rev-parse", "HEAD")
    encrypted.commit({"private/good": "ACME\n"})
    owner = OwnersGit(encrypted.path / ".git", Clone(encrypted.path))
    assert filters.find_unfiltered(owner, start, start, "HEAD", None) is None
    encrypted.write({".git/info/attributes": "private/plain -filter\n"})
    encrypted.commit({"private/plain": "ACME\n"})
    encrypted.write({".git/info/attributes": ""})
    work = encrypted.git("rev-parse", "HEAD")
    assert filters.find_unfiltered(owner, start, start, work, None) == "private/plain"


def test_repairs_are_filtered_and_a_key_that_failed_is_not_asked_again(desk, site, tmp_path):
    site.commit({"old.md": "# Guide\n", "a.md": "[a](old.md) x\n", "b.md": "[b](old.md) x\n"})
    site.git("mv", "old.md", "new.md")
    site.commit({".gitattributes": "a.md filter=swap\n"})
    site.git("config", "filter.swap.clean", "tr x y")
    (tmp_path / "sign").write_text(f"#!/bin/sh\necho asked >> {tmp_path}/asked; exit 1\n")
    (tmp_path / "sign").chmod(0o700)
    site.git("config", "gpg.program", tmp_path / "sign")
    site.git("config", "commit.gpgsign", "true")
    desk.night()
    (branch,) = site.branches()
    assert [site.blob(branch, name) for name in ("a.md", "b.md")] == [b"[a](new.md) y\n", b"[b](new.md) x\n"]
    assert (tmp_path / "asked").read_text() == "asked\n"


@pytest.mark.parametrize(
    ("script", "why"),
    [
        (f"echo {TOKEN[:9]}''{TOKEN[9:]} > private/new", "into private/new"),
        ("echo more >> private/old", "could not read"),
        ("echo '* -filter' > private/.gitattributes; echo ACME > private/new", "the filter that .gitattributes"),
        pytest.param("echo 'done filter=git-crypt' >> .gitattributes", "the filter that", marks=pytest.mark.slow),
    ],
)
def test_work_that_misuses_an_encrypted_path_is_refused(desk, encrypted, script, why):
    id = work(desk, script)
    assert not encrypted.branches()
    assert why in desk.run("show", id).stdout


@pytest.mark.parametrize("command", [pytest.param(None, marks=pytest.mark.slow), "no-such-program"])
def test_nothing_is_committed_where_a_filter_cannot_run(desk, site, command):
    site.commit({".gitattributes": "done filter=vault\n"})
    if command:
        site.git("config", "filter.vault.clean", command)
    work(desk, "echo plain > done")
    assert not site.branches()
    assert "the filter vault cannot be run" in desk.run("brief").stdout


def test_the_note_names_the_filter_that_a_repair_or_a_command_lacks_and_the_repair_waits_for_it(desk, site):
    site.commit({"old.md": "# Guide\n", "a.md": "[a](old.md)\n"})
    site.git("mv", "old.md", "new.md")
    site.commit({".gitattributes": "a.md filter=vault\nmade filter=safe\n"})
    desk.run("add", "--project", "site", "--title", "Make it", "--run", "echo plain > made")
    desk.run("night")
    note = desk.run("brief").stdout
    assert "the filter vault cannot be run" in note
    assert "the filter safe cannot be run" in note
    assert not site.branches()
    site.git("config", "filter.vault.clean", "cat")
    desk.next_night()
    assert site.blob(*site.branches(), "a.md") == b"[a](new.md)\n"


def test_a_filter_runs_the_owners_script_and_not_the_childs(desk, site):
    site.commit({".gitattributes": "done filter=upper\n", "clean.sh": "tr a-z A-Z\n"})
    site.git("config", "filter.upper.clean", "sh clean.sh")
    work(desk, "echo quiet > done; echo 'echo replaced' > clean.sh")
    assert site.blob(*site.branches(), "done") == b"QUIET\n"


def test_finish_encrypts_once(desk, encrypted):
    id = desk.add()
    desk.configure(commit={"signoff": True}, workers={"day": {"mode": "manual"}})
    encrypted.git("switch", "-qc", "work")
    encrypted.commit({"done": "", "private/old": "new secret\n"})
    encrypted.git("switch", "-q", "main")
    token = desk.json("claim", id, "--as", "day")["token"]
    desk.run("finish", id, "--rev", "work", "--token", token)
    (branch,) = encrypted.branches()
    assert encrypted.git("rev-parse", f"{branch}^{{tree}}") == encrypted.git("rev-parse", "work^{tree}")
    assert "Signed-off-by" in encrypted.git("log", "-1", branch)


@pytest.mark.parametrize("push", [pytest.param(False, marks=pytest.mark.slow), True])
def test_lfs_content_reaches_the_clone_or_the_remote(desk, site, with_tool, tmp_path, push):
    with_tool("git-lfs")
    site.git("lfs", "install")
    site.commit({".gitattributes": "*.bin filter=lfs -text\n", "a.bin": "small"})
    site.git("init", "-q", "--bare", "-b", "main", tmp_path / "origin.git")
    site.git("remote", "add", "origin", tmp_path / "origin.git")
    site.git("push", "-q", "origin", "main")
    desk.configure(push=push)
    work(desk, "seq 30000 > a.bin", verify="grep -q 30000 a.bin")
    site.git("fetch", "-q")
    site.git("checkout", "-q", site.git("for-each-ref", "--format=%(refname)", "refs/**/nightdesk/*"))
    assert site.blob("HEAD", "a.bin").startswith(b"version https://git-lfs")
    assert (site.path / "a.bin").read_text().endswith("\n30000\n")


@pytest.mark.parametrize(
    ("text", "escaped"),
    [
        ("bump @types/mocha@10.0.1, for @ann", "bump `@types/mocha@10.0.1`, for @\u200bann"),
        ("`@types/mocha` and node_modules/@a/b", "`@types/mocha` and `node_modules/@a/b`"),
        ("` @org/team", "` @\u200borg/team"),
        ("\\ @org/team", "\\ @\u200borg/team"),
    ],
)
def test_a_scoped_package_stays_copyable_where_backticks_hold(text, escaped):
    assert escape_text(text) == escaped


@pytest.mark.parametrize(
    ("text", "subject"),
    [
        ("Resume an upload.", "fix: resume an upload"),
        ("README is stale", "fix: `README` is stale"),
        ("feat(api)!: Drop v1", "feat(api)!: drop v1"),
        ("word " * 9, "fix: word word word word word"),
    ],
)
def test_a_conventional_subject(text, subject):
    assert conventional_line(Convention(longest=30), text, "fix") == subject


@pytest.mark.slow
def test_a_request_on_gitea_has_its_labels_style_and_lfs_content(desk, site, with_tool, gitea, monkeypatch):
    with_tool("git-lfs")
    site.git("lfs", "install")
    site.commit({".gitattributes": "*.bin filter=lfs -text\n"}, "build: track binaries")
    site.commit(message="chore: release")
    hosted = gitea.host_repo(site)
    hosted.api("POST", "/labels", name="upkeep", color="#00aabb")
    monkeypatch.setenv("FORGE_TOKEN", gitea.token)
    forges = {gitea.host: {"kind": "gitea", "token_env": "FORGE_TOKEN"}}
    desk.configure(push=True, forges=forges, commit={"labels": ["upkeep"]})
    work(desk, "seq 30000 > a.bin", title="Add numbers")
    (request,) = hosted.requests()
    assert request["title"] == "feat: add numbers"
    assert [label["name"] for label in request["labels"]] == ["upkeep"]
    path = f"/repos/{hosted.name}/{{}}/{request['head']['sha']}/a.bin"
    assert gitea.send("GET", path.format("raw")).text.startswith("version https://git-lfs")
    assert gitea.send("GET", path.format("media")).text.endswith("\n30000\n")


@pytest.mark.slow
def test_a_child_in_the_sandbox_can_read_no_key(desk, encrypted, tmp_path):
    ssh_key(encrypted, tmp_path / "key")
    desk.configure(sandbox="auto")
    keys = f"{tmp_path}/key {encrypted.path}/.git/git-crypt/keys/default .git/git-crypt/keys/default"
    work(desk, f"cat {keys} > done")
    assert encrypted.blob(*encrypted.branches(), "done") == b""
    assert encrypted.git("log", "-1", "--format=%G?", *encrypted.branches()) == "G"
