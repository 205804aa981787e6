"""What no upgrade can mend is told in the note."""

import json

from fleet.config.settings import Ignore
from lenses.scan import scan
from tests.lenses.advisory.osv import advisories, aimed, publish, record


def test_flaws_with_no_fix_and_unread_locks_are_named_every_night(desk, repo, tmp_path):
    malware = record("GHSA-1", "evil", aliases=["MAL-2025-1"])
    publish(tmp_path / "osv", record("A", "leaf"), malware, record("B", "evil", "2.0"))
    repo.commit({"requirements.txt": "leaf==1.0\nevil==1.0\n", "web/bun.lock": "", "uv.lock": "[["})
    desk.configure(advisories={"source": str(tmp_path / "osv"), "max_age": "9999d"})
    first = desk.night()
    second = desk.next_night()
    assert "leaf 1.0 has A, with no fix yet (requirements.txt)" in first
    assert "Still without a fix: site: leaf 1.0." in second
    for note in (first, second):
        assert "Needs you:\n- site: evil 1.0 is malware, by GHSA-1: remove it (requirements.txt)" in note
        assert "web/bun.lock (its format is not read)" in note
        assert "uv.lock (it cannot be read" in note
        assert "could not be scanned" not in note


def test_an_unread_lock_is_named_unless_it_is_ignored_or_not_the_projects_own(repo, tmp_path):
    files = {"Gemfile.lock": "", "site/bun.lock": "", "node_modules/x/bun.lock": ""}
    assert [skip.file for skip in advisories(repo, tmp_path, files).skips] == ["Gemfile.lock", "site/bun.lock"]
    target = aimed(repo, tmp_path)
    target.project.ignore = [Ignore(path="site/", cls="advisory", reason="checked elsewhere")]
    assert [skip.file for skip in scan(target, ["advisory"]).skips] == ["Gemfile.lock"]


def test_a_flaw_in_a_yarn_lock_is_told_once(desk, repo, tmp_path):
    publish(tmp_path / "osv", record("A", "qs", "6.0.4", ecosystem="npm"), ecosystem="npm")
    repo.commit({"web/yarn.lock": '# yarn lockfile v1\n\n\nqs@^6.0.0:\n  version "6.0.0"\n'})
    desk.configure(advisories={"source": str(tmp_path / "osv"), "max_age": "9999d"})
    assert "qs 6.0.0 has A, fixed in 6.0.4; raise it by hand (web/yarn.lock)" in desk.night()
    second = desk.next_night()
    assert "qs" not in second
    assert "yarn.lock" not in second


def test_later_yarn_locks_and_shrinkwraps_are_read(repo, tmp_path):
    publish(tmp_path, record("A", "@a/qs", "6.0.4", ecosystem="npm"), ecosystem="npm")
    berry = '__metadata:\n  version: 8\n\n"@a/qs@npm:^6.0.0, @a/qs@npm:6":\n  version: 6.0.0\n'
    shrinkwrap = {"lockfileVersion": 3, "packages": {"node_modules/@a/qs": {"version": "6.0.0"}}}
    files = {
        "a/yarn.lock": berry,
        "b/npm-shrinkwrap.json": json.dumps(shrinkwrap),
        "c/yarn.lock": f"<<<<<<< HEAD\n{berry}",
        "d/yarn.lock": '"@a/qs@workspace:.":\n  version: 0.0.0-use.local\n',
    }
    seen = advisories(repo, tmp_path, files)
    found = {(each.file, each.report, bool(each.repair)) for each in seen.findings}
    assert found == {("a/yarn.lock", True, False), ("b/npm-shrinkwrap.json", False, True)}
    assert [(skip.file, skip.reason) for skip in seen.skips] == [
        ("c/yarn.lock", "it cannot be read: line 1 is no part of an entry")
    ]


def test_malware_that_has_a_fix_is_still_called_malware(repo, tmp_path):
    publish(tmp_path, record("GHSA-1", "evil", "2.0", aliases=["MAL-2025-1"]))
    [finding] = advisories(repo, tmp_path, {"requirements.txt": "evil==1.0\n"}).findings
    assert finding.message == "evil 1.0 is malware, and has GHSA-1, fixed in 2.0"
