import pytest

from fleet.shell.wrappers import strip_wrappers


@pytest.mark.parametrize(
    ("command", "real"),
    [
        ("timeout -k 1 5 grep x f", "grep x f"),
        ("A=1 /usr/bin/env -u B C=2 nice -n 5 make", "make"),
        ("uv run --with x -- coverage run a.py", "a.py"),
        ("command -v pytest", "command -v pytest"),
        ("uv sync", "uv sync"),
        ("env", ""),
    ],
)
def test_wrappers_are_stripped_down_to_the_real_program(command, real):
    words, _ = strip_wrappers(command.split())
    assert words == real.split()


def test_a_wrapper_tells_the_folder_that_it_enters():
    _, wrappers = strip_wrappers("time env -C a uv run --directory=b pytest".split())
    assert [wrapper.folder for wrapper in wrappers] == [".", "a", "b"]
