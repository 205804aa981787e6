import pytest

RULE = {"path": "archive/", "class": "dead-path", "reason": "frozen since the move"}


@pytest.fixture(autouse=True)
def _two_dead_links(repo):
    """Neither has a repair, so their entries stay pending."""
    repo.commit({"README.md": "[a](gone.md)\n", "archive/page.md": "[a](../gone.md)\n", "gone.md": "# Gone\n"})
    repo.commit({"gone.md": None})


def pending(desk):
    return sorted(entry["title"].rpartition(" ")[2] for entry in desk.entries() if entry["state"] == "pending")


@pytest.mark.parametrize("rule", [{"path": "archive/"}, {"path": "archive/", "reason": " "}])
def test_an_ignore_rule_needs_a_reason(desk, rule):
    desk.configure(ignore=[rule])
    assert "reason" in desk.run("scan", status=2).stderr


def test_an_ignored_entry_is_withdrawn_with_the_reason_and_filed_again_once_the_rule_goes(desk):
    desk.night()
    assert pending(desk) == ["README.md", "archive/page.md"]
    desk.configure(ignore=[RULE])
    desk.next_night()
    assert pending(desk) == ["README.md"]
    assert "site: 1 finding of dead-path in `archive/`: frozen since the move" in desk.report()
    desk.configure(ignore=[])
    desk.next_night()
    assert pending(desk) == ["README.md", "archive/page.md"]


def test_a_rule_with_a_path_and_a_class_needs_both_to_fit(desk, repo):
    desk.enrol(repo, ignore=[RULE | {"class": "risk"}])
    assert len(desk.json("scan", "--class", "dead-path")["findings"]) == 2
    desk.enrol(repo, ignore=[{"class": "dead-path", "reason": "all of them"}])
    assert desk.json("scan", "--class", "dead-path")["findings"] == []


def test_a_flood_files_nothing_and_the_note_says_so(desk):
    desk.configure(max_filed=1)
    note = desk.night()
    assert ("Needs you" in note, "max_filed" in note, desk.entries()) == (True, True, [])
    desk.configure(max_filed=2)
    assert "max_filed" not in desk.next_night()
    assert len(pending(desk)) == 2


def test_ignored_findings_do_not_count_towards_a_flood(desk):
    desk.configure(max_filed=1, ignore=[RULE])
    desk.night()
    assert pending(desk) == ["README.md"]


def test_the_report_lists_new_sightings_first(desk, repo):
    desk.configure(allow=[])
    desk.night()
    repo.commit({"z.md": "[a](gone.md)\n", "README.md": "\n\n[a](gone.md)\n"})
    desk.next_night()
    first, *rest = desk.report().partition("## Reported, not filed")[2].strip().splitlines()
    assert first.startswith("- **New.** site, `z.md:1`")
    assert any("README.md:3" in line for line in rest)
    assert not any("New." in line for line in rest)
