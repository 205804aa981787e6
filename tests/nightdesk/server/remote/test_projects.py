"""A token reads and writes only in its worker's projects."""

import json
import urllib.error
import urllib.request

import pytest

from nightdesk.server.remote import calls
from tests.repos import Repo

HIDDEN = "secret-plan"


@pytest.fixture
def post(desk, far, url, tmp_path):
    """Calls a verb as `far`, whose project is `site`. Its entry `own` comes after one of the project `billing`."""
    desk.enrol(Repo(tmp_path / "billing"))
    desk.configure(workers={"far": {"mode": "manual", "projects": ["site"]}})
    desk.add("--id", HIDDEN, project="billing", title="secret title")
    desk.add("--id", "own", "--after", HIDDEN)

    def post(path, body):
        headers = far.headers | {"Content-Type": "application/json", "Accept": "application/json, text/event-stream"}
        request = urllib.request.Request(f"{url}/{path}", json.dumps(body).encode(), headers)
        try:
            with urllib.request.urlopen(request) as response:
                return response.read().decode()
        except urllib.error.HTTPError as error:
            with error:
                return error.read().decode()

    return post


def both_ways(post, verb, arguments):
    tool = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": verb, "arguments": arguments}}
    return post(f"v1/{verb}", arguments) + post("mcp", tool)


def test_every_verb_takes_another_projects_entry_for_a_missing_one(desk, post):
    token = desk.json("claim", HIDDEN, "--as", "ann")["token"]
    before = desk.show(HIDDEN)
    for verb, call in calls.ROUTES.items():
        fields = set(call.__struct_fields__)
        if fields.isdisjoint({"id", "message"}):
            continue
        answers = []
        for id in (HIDDEN, "missing"):
            values = {"id": id, "message": id, "token": token, "text": "a", "reason": "a", "if_version": 9}
            answer = both_ways(post, verb, {name: value for name, value in values.items() if name in fields})
            answers.append(answer.replace(id, "ID"))
        assert answers[0] == answers[1]
        assert answers[0].count("there is no entry") == 2, verb
    assert desk.show(HIDDEN) == before


def test_no_list_and_no_error_names_what_is_in_another_project(desk, post, far):
    (desk.home / "queue" / "secret-file.md").write_text("no front matter")
    answers = [both_ways(post, "claim", {"id": "own"}), both_ways(post, "claim", {})]
    desk.run("decide", "drop", HIDDEN)
    answers += [both_ways(post, "list", {"all": True}), both_ways(post, "show", {"id": "own"})]
    answers += [both_ways(post, verb, {"project": "biling"}) for verb in ("list", "claim", "attend")]
    answers.append(post("v1/add", {"entries": [{"project": "biling", "title": "a", "unverified": True}]}))
    assert [answer for answer in answers if "secret" in answer or "billing" in answer] == []
    assert [entry["id"] for entry in json.loads(far("list", "--json").stdout)] == ["own"]
    assert "comes after an entry of another project" in answers[0]
    far("attend", "billing", status=2)
    after_it = far("add", "--project", "site", "--title", "a", "--unverified", "--after", HIDDEN, status=3)
    assert "is missing from the queue" in after_it.output


def test_a_request_in_another_project_goes_to_the_owner_and_to_no_worker(desk, post, far):
    desk.run("attend", "billing", "--as", "ann")
    asked = far("ask", "--project", "billing", "--title", "a", "--verify", "sh test.sh", "--wait", "1m")
    assert "waits for the owner's approval" in asked.stderr
    entry = desk.show(asked.stdout.strip())
    assert (entry["reason"], entry["assignee"]) == ("approval", None)


def test_a_broken_config_opens_nothing_and_is_not_quoted(desk, post):
    desk.configure(billing_key=1)
    answer = both_ways(post, "show", {"id": HIDDEN})
    assert answer.count("config has a fault") == 2
    assert "billing" not in answer
