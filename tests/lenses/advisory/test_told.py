"""What no upgrade can mend is told in the note."""

from fleet.config.settings import Ignore
from lenses.scan import scan
from tests.lenses.advisory.osv import advisories, aimed, publish, record


def test_flaws_with_no_fix_and_unread_locks_are_named_every_night(desk, repo, tmp_path):
    malware = record("GHSA-1", "evil", aliases=["MAL-2025-1"])
    publish(tmp_path / "osv", record("A", "leaf"), malware, record("B", "evil", "2.0"))
    repo.commit({"requirements.txt": "leaf==1.0\nevil==1.0\n", "web/yarn.lock": "", "uv.lock": "[["})
    desk.configure(advisories={"source": str(tmp_path / "osv"), "max_age": "9999d"})
    first = desk.night()
    second = desk.next_night()
    assert "leaf 1.0 has A, with no fix yet (requirements.txt)" in first
    assert "Still without a fix: site: leaf 1.0." in second
    for note in (first, second):
        assert "Needs you:\n- site: evil 1.0 is malware, by GHSA-1: remove it (requirements.txt)" in note
        assert "web/yarn.lock (its format is not read)" in note
        assert "uv.lock (it cannot be read" in note
        assert "could not be scanned" not in note


def test_an_unread_lock_is_named_unless_it_is_ignored_or_not_the_projects_own(repo, tmp_path):
    files = {"Gemfile.lock": "", "site/bun.lock": "", "node_modules/x/yarn.lock": ""}
    assert [skip.file for skip in advisories(repo, tmp_path, files).skips] == ["Gemfile.lock", "site/bun.lock"]
    target = aimed(repo, tmp_path)
    target.project.ignore = [Ignore(path="site/", cls="advisory", reason="checked elsewhere")]
    assert [skip.file for skip in scan(target, ["advisory"]).skips] == ["Gemfile.lock"]
