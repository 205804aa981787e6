import click
import pytest

from fleet.errors import BadInput
from tests.docs import pages
from tests.docs.reader import PROJECTS

FROM_NOTHING = {"README.md", "docs/projects.md"}


def _escalated(id, cls="task"):
    add = f"nightdesk add --project api --id {id} --class {cls} --title 'Fix the upload' --verify 'make test'"
    return [add, f"nightdesk escalate {id} 'The fixture is missing.'"]


BEFORE = {
    "docs/morning.md": ["nightdesk night", *_escalated("t0002")],
    "docs/note.md": ["nightdesk night"],
    "docs/rules.md": [*(line for id in "abc" for line in _escalated(id, "flaky")), "nightdesk decide retry a b c"],
}

_WITH_A_CHECK_AND_A_WORKER = """\
projects: [{path: ~/code/api, check: python3 -m unittest}]
workers:
  script:
    command:
      - sh
      - -c
      - |
        echo 'def chunks(size, limit): return -(-size // limit)' > upload.py
        echo 'import unittest, upload
        class Chunks(unittest.TestCase):
            def test_last(self): self.assertEqual(upload.chunks(5, 2), 3)' > test_chunks.py
"""
CONFIGS = {"docs/new-test.md": _WITH_A_CHECK_AND_A_WORKER}


def enrol(reader, config=PROJECTS):
    reader.home.create()
    reader.home.config.write_text(f"{config}sandbox: off\n")


@pytest.mark.parametrize("name", [name for name in pages.PAGES if pages.read(name).blocks])
def test_the_examples_do_what_the_page_says(reader, name):
    if name not in FROM_NOTHING:
        enrol(reader, CONFIGS.get(name, PROJECTS))
    reader.do(*BEFORE.get(name, []))
    reader.follow(pages.read(name).blocks)


@pytest.mark.parametrize(
    ("info", "text", "complaint"),
    [
        ("", "anything", "nothing checks"),
        ("console", "$ nightdesk resume\nAll is well.", "is not what the page shows"),
        ("console", "$ nightdesk show t9\n...", "nightdesk show t9"),
        ("console", "$ nightdesk serve", "cannot run"),
        ("sh", "nightdesk show t9", "t9"),
        ("sh", "nightdesk serve --prot 1", "--prot"),
        ("sh", "make nothing", "make nothing"),
        ("yaml", "nigth: {}", "unknown key"),
        ("yaml tasks.yaml", "[]", "no example runs"),
        ("python", "def test_it():\n    assert 0, 'red'", "red"),
    ],
)
def test_a_wrong_example_fails(reader, info, text, complaint):
    enrol(reader)
    with pytest.raises((AssertionError, BadInput, click.UsageError), match=complaint):
        reader.follow(pages.parse(None, f"```{info}\n{text}\n```\n").blocks)
