"""Test names, output, file names and flags are a repository's text, and stay text in every view."""

import httpx
import pytest

from drain.reviews import request_text
from drain.workspace.base import Base
from fleet.home import Home
from fleet.secrets.mask import Mask
from gate.model import events
from nightdesk.api import entries
from nightdesk.runtime import config
from tests.gate.verbs.test_evidence import record, stored
from tests.nightdesk.text.hostile import NAME, SHELL, TEXT, Html, assert_plain
from tests.nightdesk.text.test_documents import rendered_as_on_github

NAMED = f"NAMED{TEXT}"
EVIDENCE = {"tests": events.TestChanges([NAMED], [NAMED], [NAMED]), "excerpt": NAMED, "files": [NAMED]}


@pytest.fixture
def desk(desk, world):
    """`held` is a flagged review, and `free` waits for the owner after a failed try."""
    work = stored(desk, "won").review
    record(desk, "held", "verified", work, token=world.token, flags=[NAMED], **EVIDENCE)
    desk.run("edit", "free", "--no-retry")
    record(desk, "free", kept_work=work, **EVIDENCE)
    return desk


def test_the_terminal(desk):
    for words in (["show", "held"], ["show", "free"], ["decide"], ["board"], ["show", "free", "--json"]):
        shown = desk.type(*words).stdout
        assert_plain(shown)
        assert "NAMED" in shown, words
    assert desk.show("free")["attempts"][0]["tests"]["failing"] == [NAMED]


def test_the_page(desk, url):
    with httpx.Client(base_url=url, follow_redirects=True, trust_env=False) as client:
        client.get(desk.run("serve", "--link").stdout.strip())
        for path in ("/", "/board", "/entries/held", "/entries/free"):
            page = Html(client.get(path).text)
            page.assert_inert()
            assert "NAMED" in page.text, path


def test_the_note_and_the_reports(desk):
    desk.configure(workers={})
    assert_plain(desk.type("night").stdout)
    for suffix, read in (("md", rendered_as_on_github), ("html", Html)):
        report = read((desk.home / "reports" / f"{desk.date}.{suffix}").read_bytes().decode())
        report.assert_inert()
        assert all(f"{label}: NAMED" in report.text for label in ("Flag", "Failing", "Lost", "Changed")), suffix


def test_the_merge_request(desk):
    home = Home(desk.home)
    settings = config.load(home)
    body = request_text.body(Base.sync(home, settings, settings.project(NAME)), [entries.find(home, "held")], Mask())
    rendered_as_on_github(body).assert_inert()
    assert body.index("NAMED") < body.index("## What was found") and "Failing: NAMED" in body
    assert "verified" not in body and "@owner" not in body


def test_the_next_prompt(desk, world):
    desk.run("try", "free", "--worker", "day", status=1)
    prompt = world.prompt("free")
    assert_plain(prompt)
    assert "Tests that failed:\n> NAMED" in prompt
    assert all(line.startswith("> ") for line in prompt.splitlines() if SHELL in line)
