import pytest

RULE = "docs-escalated-drop.site"


@pytest.fixture
def dropped(site, repo):
    """The ids of three entries that the owner dropped, before accepting the rule that this offered."""
    repo.commit({"README.md": "# Site\n"})
    ids = site.ask("one", "two", "three", cls="docs")
    site.desk.run("decide", "drop", *ids)
    assert f'name="accept" value="{RULE}"' in site.client.get("/rules").text
    assert "Active" in site.send({"accept": RULE}, "/rules")
    return ids


def test_a_rule_shows_what_it_settled_and_can_be_revoked(site, dropped):
    [fourth] = site.ask("four", cls="docs")
    site.desk.night()
    assert f'href="/entries/{fourth}"' in site.client.get("/rules").text
    assert f"{fourth} site: four" in site.desk.run("rules").stdout
    assert "There are no rules" in site.send({"revoke": RULE}, "/rules")
    assert site.desk.json("rules")["active"] == []


@pytest.mark.parametrize("way", ["undo", "reopen"])
def test_a_rule_is_suspended_when_an_answer_that_led_to_it_is_taken_back(site, dropped, way):
    site.desk.run(*(["decide", "undo"] if way == "undo" else ["reopen", dropped[0]]))
    site.ask("four", cls="docs")
    site.desk.night()
    assert site.states()[0][0] == site.states()[3][0] == "pending"
    assert "because you took back the answer" in site.client.get("/rules").text
    assert "Active" in site.send({"accept": RULE}, "/rules")
    assert [rule["id"] for rule in site.desk.json("rules")["active"]] == [RULE]


def test_taking_back_a_later_answer_leaves_the_rule_active(site, dropped):
    site.desk.run("decide", "drop", *site.ask("four", cls="docs"))
    site.desk.run("decide", "undo")
    assert [rule["id"] for rule in site.desk.json("rules")["active"]] == [RULE]


def test_a_rule_names_a_built_in_class_in_words(site):
    site.desk.run("decide", "drop", *site.ask("one", "two", "three", cls="dead-path"))
    assert "When a “dead link” entry in site is put to you" in site.client.get("/rules").text
