"""The benchmark's rule for what counts as a maintainer's fix."""

from benchmarks.accuracy.mine import mine


def test_only_a_dead_reference_that_became_a_live_one_is_a_fix(repo):
    page = "[a](gone.md)\n\n[b](guide.html)\n\n[c](old.md)\n\n[d](lost.md)\n"
    repo.commit({"a.md": page, "guide.md": "", "old.md": ""})
    page = "[a](guide.md)\n\n[b](guide.md)\n\n[c](new.md)\n\n[d](still-lost.md)\n"
    repo.commit({"a.md": page, "old.md": None, "new.md": ""})
    assert [(fix.file, fix.old, fix.new_path) for fix in mine(repo.path)] == [("a.md", "gone.md", "guide.md")]
