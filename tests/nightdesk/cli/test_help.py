import re

from click.testing import CliRunner

from nightdesk.cli import COMMANDS, GROUPS, cli


def sections():
    """The text of each titled section of `--help`, in order."""
    result = CliRunner().invoke(cli, ["--help"], terminal_width=78)
    assert result.exit_code == 0
    return dict(re.findall(r"^(\S.*):\n((?:  .*\n)+)", result.output, re.MULTILINE))


def test_every_command_is_in_exactly_one_group():
    assert sorted(name for names in GROUPS.values() for name in names) == sorted(COMMANDS)


def test_help_names_each_command_under_its_job():
    found = sections()
    assert list(found) == ["Options", "Set up", "The morning", "Give work", "Run", "For workers"]
    for title, names in GROUPS.items():
        assert set(names) <= set(re.findall(r"\w+", found[title]))


def test_help_summarises_the_owners_commands_and_only_names_the_workers_verbs():
    found = sections()
    summaries = dict(re.findall(r"^  ([a-z]+)  +(.*)", "".join(found.values()), re.MULTILINE))
    assert len(summaries) == 14
    assert summaries["list"] == "List the open entries."
    assert found["For workers"].replace(",", "").split() == GROUPS["For workers"]
    assert len(found["For workers"].splitlines()) <= 2
