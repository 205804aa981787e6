"""The lenses that only report."""

import base64
import random

import pytest

from fleet.config.settings import Settings
from lenses.scan import scan
from tests.lenses.helpers import target

NOISE = base64.b64encode(random.Random(1).randbytes(96)).decode()
TOKEN = random.Random(2).randbytes(20).hex()
CI = ".github/workflows/ci.yml"


def pem(kind, body=NOISE):
    return f"-----BEGIN {kind}-----\n{body[:64]}\n{body[64:]}\n-----END {kind}-----\n"


def look(repo, cls, files, check=None, **settings):
    repo.commit(files)
    seen = target(repo.path)._replace(settings=Settings(projects=[], **settings))
    seen.project.check = check
    return scan(seen, [cls])


def files_of(seen):
    assert not seen.skips
    assert all(finding.report for finding in seen.findings)
    return [finding.file for finding in seen.findings]


def test_agent_instructions_have_default_budgets_that_can_be_turned_off(repo):
    files = {"CLAUDE.md": "a\n" * 201, "a/CLAUDE.md": "a\r\n" * 200, "a/AGENTS.md": "a" * 32769, "b.md": "a\n" * 999}
    assert files_of(look(repo, "over-budget", files)) == ["CLAUDE.md", "a/AGENTS.md"]
    assert files_of(look(repo, "over-budget", {}, budgets={"*.md": "off"})) == []


def test_default_budgets_pass_over_vendored_files_and_the_configs_do_not(repo):
    files = dict.fromkeys(("3rdparty/a/CLAUDE.md", "a/CLAUDE.md"), "a\n" * 201)
    assert files_of(look(repo, "over-budget", files)) == ["a/CLAUDE.md"]
    assert files_of(look(repo, "over-budget", {}, budgets={"CLAUDE.md": "1 line"})) == list(files)


def test_the_last_budget_that_fits_a_file_counts(repo):
    files = {"docs/a.md": "a b c", "docs/b.md": "a b c", "docs/c.png": b"\0 a b c", "big": "a" * 1501, "ok": "a" * 1500}
    budgets = {"*": "1.5kB", "docs/": "2 words", "docs/b.md": "1 line"}
    assert [finding.message for finding in look(repo, "over-budget", files, budgets=budgets).findings] == [
        "it has 1,501 bytes, and its budget is 1.5kB",
        "it has 3 words, and its budget is 2 words",
    ]


@pytest.mark.parametrize(
    ("files", "check", "missing"),
    [
        ({"a.py": ""}, None, ["local gate", "agent instructions"]),
        ({"notes.md": ""}, None, []),
        ({"a.py": "", "CLAUDE.md": ""}, "pytest", []),
        ({"a.py": "", "Makefile": "test: x\n\tpytest\n"}, None, ["agent instructions"]),
        ({"a.js": "", "AGENTS.md": "", "package.json": '{"scripts": {"test": "echo none"}}'}, None, ["local gate"]),
    ],
)
def test_a_project_with_code_needs_instructions_and_a_gate(repo, files, check, missing):
    assert [finding.subject for finding in look(repo, "missing-contract", files, check).findings] == missing


def test_keys_and_secrets_are_reported_and_never_printed(repo):
    files = {
        ".env": f'PORT=80\r\nexport API_TOKEN="{TOKEN}"\r\n',
        "app/.env.production": f"DATABASE_URL=postgres://app:{TOKEN}@db.internal.net/app\n",
        "deploy/id_ed25519": pem("OPENSSH PRIVATE KEY"),
        "service-account.json": '{"private_key": "' + pem("PRIVATE KEY").replace("\n", "\\n") + '"}',
    }
    seen = look(repo, "risk", files)
    assert files_of(seen) == list(files)
    assert seen.findings[0].line == 2
    assert TOKEN[:8] not in repr(seen) and NOISE[:8] not in repr(seen)


def test_a_vendored_key_is_no_risk_but_one_in_a_virtual_environment_is(repo):
    files = dict.fromkeys(("3rdparty/a/id_rsa", "venv/id_rsa"), pem("RSA PRIVATE KEY"))
    assert files_of(look(repo, "risk", files)) == ["venv/id_rsa"]


def test_fixtures_examples_placeholders_and_public_keys_are_no_risk(repo):
    keys = dict.fromkeys(("tests/a.key", "docs/a.pem", "a/testdata/id_rsa", "example.key"), pem("RSA PRIVATE KEY"))
    files = {
        "a.pem": pem("CERTIFICATE") + pem("PUBLIC KEY") + pem("ENCRYPTED PRIVATE KEY"),
        "b.key": pem("PRIVATE KEY", "paste it here"),
        ".env.example": f"TOKEN={TOKEN}\n",
        ".env": f"TOKEN=\nSECRET=change-me-1a2B3c\nPASSWORD=postgres\nAPI_KEY=${{KEY}}\nPUBLIC_KEY={TOKEN}\n"
        f"COMMIT={TOKEN}\nDB=postgres://a:{TOKEN}@localhost/a\n",
    }
    assert files_of(look(repo, "risk", keys | files)) == []


def workflow(on="pull_request_target", job="", ref="${{ github.event.pull_request.head.sha }}", run="npm ci"):
    steps = f"      - uses: actions/checkout@v4\n        with:\n          ref: {ref}\n      - run: {run}\n"
    return f"on: {on}\njobs:\n  build:\n    {job}\n    steps:\n{steps}"


@pytest.mark.parametrize(
    ("options", "risky"),
    [
        ({}, True),
        ({"on": "[workflow_run]", "ref": "${{ github.event.workflow_run.head_sha }}"}, True),
        ({"on": "issue_comment", "ref": "main", "run": "gh pr checkout 1 && make"}, True),
        ({"job": "permissions: {}", "run": "make KEY=${{ secrets.KEY }}"}, True),
        ({"job": "permissions: {contents: read}"}, False),
        ({"on": "pull_request"}, False),
        ({"ref": "main"}, False),
        ({"run": "git diff --stat"}, False),
        ({"job": "environment: approved"}, False),
        ({"job": "if: github.event.pull_request.head.repo.full_name == github.repository"}, False),
    ],
)
def test_a_workflow_is_a_risk_when_it_runs_a_strangers_code_with_secrets(repo, options, risky):
    assert files_of(look(repo, "risk", {CI: workflow(**options)})) == [CI] * risky


def test_an_invalid_workflow_is_a_named_skip_that_hides_nothing_else(repo):
    seen = look(repo, "risk", {CI: "on: [", "a.key": pem("PRIVATE KEY")})
    assert ([skip.file for skip in seen.skips], [finding.file for finding in seen.findings]) == ([CI], ["a.key"])
