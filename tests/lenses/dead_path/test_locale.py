"""A config file means the same whatever the locale."""


def test_an_ascii_locale_finds_the_dead_path_and_no_other(desk, repo):
    manifest = '{"description": "Boë", "scripts": {"a": "bash old.sh", "b": "bash café.sh"}}'
    repo.commit({"package.json": manifest, "old.sh": "echo old\n", "café.sh": "echo here\n"})
    repo.move("old.sh", "new.sh")
    ascii_only = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    seen = desk.json("scan", "--class", "dead-path", "--class", "doubtful-path", **ascii_only)
    assert ([finding["subject"] for finding in seen["findings"]], seen["skipped"]) == (["old.sh"], [])
