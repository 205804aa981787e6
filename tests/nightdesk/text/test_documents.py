"""The page, the reports, the note in each channel's markup, SARIF and the timer's files, each read by a parser."""

import json
import os
import plistlib
import shlex
from urllib.parse import unquote_to_bytes

import httpx
import pyromark
import pytest

from fleet.home import Home
from gate.model.roles import OWNER
from nightdesk.api import background
from nightdesk.delivery import channel_markup, channels
from tests.desk import wait_for
from tests.nightdesk.text.conftest import VERIFY
from tests.nightdesk.text.hostile import DOCUMENT, NAME, SHORT, Html, assert_plain

_GITHUB = pyromark.Options.ENABLE_TABLES | pyromark.Options.ENABLE_STRIKETHROUGH | pyromark.Options.ENABLE_MATH


def rendered(markdown):
    return Html(pyromark.html(markdown))


def rendered_as_on_github(markdown):
    return Html(pyromark.html(markdown, options=_GITHUB))


def test_every_page_that_a_link_leads_to_shows_text_as_text(desk, url):
    desk.configure(allow=[], workers={})
    desk.night()  # It reports the findings.
    desk.configure(chores={"tidy": {"run": VERIFY}})
    home = Home(desk.home)
    background.start(home, OWNER, background.Order("try", NAME, "won"))
    wait_for(lambda: all(run.result for run in background.read_runs(home, "try").values()))
    with httpx.Client(base_url=url, follow_redirects=True, trust_env=False, verify=False) as client:
        client.get(desk.run("serve", "--link").stdout.strip())
        pages, left = {}, ["/"]
        while left:
            response = client.get(path := left.pop())
            assert response.is_success, path
            pages[path] = page = Html(response.text)
            page.assert_inert()
            left = list({*left, *(link for link in page.links if link.startswith("/"))} - set(pages))
    assert {"/board", "/proposals", "/entries/won", f"/reports/{desk.date}"} < set(pages)
    assert [path for path, page in pages.items() if "<x-tag>" not in page.text] == []


@pytest.mark.parametrize(("suffix", "read"), [("md", rendered_as_on_github), ("html", Html)])
def test_a_report_shows_text_as_text(desk, suffix, read):
    report = read((desk.home / "reports" / f"{desk.date}.{suffix}").read_bytes().decode())
    report.assert_inert()
    assert "[a](x:link) &lt; {% raw %}" in report.text


@pytest.mark.parametrize(
    ("channel", "read"),
    [
        ("ntfy://127.0.0.1/topic?mode=private&format=markdown", rendered),
        ("discord://1234567890/abcdefghijklmnop", rendered),
        ("mailto://127.0.0.1?from=desk@example.invalid&to=owner@example.invalid", Html),
        ("tgram://123456789:abcdefg_hijklmnop/42", Html),
    ],
)
def test_the_note_reads_the_same_in_each_markup(desk, channel, read):
    """Dressed only: nothing is sent."""
    note = desk.json("brief")["note"]
    shown = read(channel_markup.format_note(channels.from_urls([channel])[0].service(), "title", lambda _: note).body)
    shown.assert_inert()
    words = [word for word in note.split() if word != "-"]
    assert [word for word in shown.text.replace("\u200b", "").split() if word != "-"] == words
    assert "<x-tag>" in note


def test_sarif_names_each_file_exactly_and_has_no_link_or_placeholder(desk):
    printed = desk.type("scan", "--format", "sarif").stdout
    assert_plain(printed)
    results = [result for run in json.loads(printed)["runs"] for result in run.get("results", [])]
    places = (place["physicalLocation"]["artifactLocation"] for result in results for place in result["locations"])
    assert {os.fsencode(f"{DOCUMENT}{end}.md") for end in ("", "\udcff")} <= {
        unquote_to_bytes(p["uri"]) for p in places
    }
    for result in results:
        assert not set(result["message"]["text"].replace("{{", "").replace("}}", "")) & set("{}")


def test_a_timer_names_the_home_as_one_word(desk, tmp_path):
    """tests/timer runs these files, and has systemd read its units."""
    for kind in ("cron", "launchd"):
        desk.run("schedule", f"--{kind}", "--output", out := tmp_path / f"{kind}{SHORT}")
        assert str(desk.home) in shlex.split((out / "run.sh").read_text(), comments=True)
    [agent] = out.glob("*.plist")
    assert str(out / "run.sh") in plistlib.loads(agent.read_bytes())["ProgramArguments"]
    [line] = (tmp_path / f"cron{SHORT}" / "crontab").read_text().splitlines()
    assert shlex.split(line, comments=True)[5:] == ["/bin/sh", str(tmp_path / f"cron{SHORT}" / "run.sh"), "night"]
