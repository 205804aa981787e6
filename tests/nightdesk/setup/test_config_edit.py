import pytest

from fleet.errors import BadInput
from fleet.home import Home
from nightdesk.runtime import config
from nightdesk.setup import config_edit


def edited(tmp_path, text, path, value):
    (tmp_path / "config.yaml").write_text(f"projects: []\n{text}")
    config_edit.set_key(Home(tmp_path), path, value)
    return (tmp_path / "config.yaml").read_text().removeprefix("projects: []\n")


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("# mine", "# mine\nnight:\n  parallel: 2\n"),
        ("# night:\n#   at:\n\n# push:\n", "# night:\n#   at:\nnight:\n  parallel: 2\n\n# push:\n"),
        ("allow:\n# night:\n- advisory\n", "allow:\n# night:\n- advisory\nnight:\n  parallel: 2\n"),
        ("night:\n", "night: {parallel: 2}\n"),
        ("night: {}\n", "night: {parallel: 2}\n"),
        ("night: {max_tries: 1}\n", "night: {parallel: 2, max_tries: 1}\n"),
        ("night:\n    max_tries: 1  # few\n# next\n", "night:\n    max_tries: 1  # few\n    parallel: 2\n# next\n"),
        ("Night:\n  parallel: 1  # one\n", "Night:\n  parallel: 2  # one\n"),
    ],
)
def test_a_key_is_set_and_all_else_stays(tmp_path, before, after):
    assert edited(tmp_path, before, ["night", "parallel"], 2) == after


def test_a_block_list_is_replaced_whole(tmp_path):
    assert edited(tmp_path, "allow:\n  - advisory\n# end\n", ["allow"], ["dead-path"]) == "allow: [dead-path]\n# end\n"


def test_an_edit_keeps_the_mark_and_the_line_ends(tmp_path):
    (tmp_path / "config.yaml").write_bytes(b"\xef\xbb\xbfprojects: []\r\n")
    config_edit.set_key(Home(tmp_path), ["push"], True)
    assert (tmp_path / "config.yaml").read_bytes() == b"\xef\xbb\xbfprojects: []\r\npush: true\r\n"


def test_a_value_that_breaks_the_config_is_not_saved(tmp_path):
    with pytest.raises(BadInput, match=r"night\.parallel was not set"):
        edited(tmp_path, "", ["night", "parallel"], "many")
    assert (tmp_path / "config.yaml").read_text() == "projects: []\n"


def test_init_enables_an_agent_only_when_asked_and_keeps_its_settings(desk, repo):
    repo.commit()
    desk.run("init", repo.path)
    assert config.load(Home(desk.home)).workers == {}
    desk.run("init", repo.path, "--agent", "claude")
    config_edit.set_key(Home(desk.home), ["workers", "claude", "model"], "opus")
    desk.run("init", repo.path, "--agent", "claude")
    worker = config.load(Home(desk.home)).workers["claude"]
    assert (worker.agent, worker.model) == ("claude", "opus")
