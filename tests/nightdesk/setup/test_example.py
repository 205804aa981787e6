import re

import pytest

from fleet.config.settings import Project, Settings
from fleet.home import Home
from lenses.registry import FILED
from nightdesk.runtime import config
from nightdesk.setup import example
from tests.repos import Repo

NODE = {"package.json": '{"scripts": {"test": "jest"}}', "package-lock.json": "{}"}
COMMENTED_KEY = re.compile(r"( *)# ( *(?:[a-z_-]+:(?: .*)?|-))")
# The parts of the first release's config that an edit has to find its way around.
RELEASED = """\
# nightdesk. Only `projects` is required; a commented key shows its default.
format: 1

# The repositories to look after. Each takes these keys:
#   push:                  # Overrides the top-level `push`.
projects:
  - path: /a
    # check: make test

# Who takes the entries that no repair can fix.
# workers:
#   my-name:
#     timeout: 20m           # The limit for one try.

# Push verified work and open merge requests, instead of making local branches.
# push: false

# Where the home is a git repository, push after committing the queue.
# push_home: false
"""


def uncommented(lines, numbers):
    edited = list(lines)
    for number in numbers:
        edited[number] = COMMENTED_KEY.fullmatch(lines[number]).expand(r"\1\2")
    return "\n".join(edited) + "\n"


def commented_keys(lines):
    return [number for number, line in enumerate(lines) if COMMENTED_KEY.fullmatch(line)]


@pytest.fixture
def written(fresh, tmp_path):
    """The lines that `init` writes for two projects that need every key it knows: a base, a check and a setup."""
    for folder in ("a/site", "b/site"):
        repo = Repo(tmp_path / "code" / folder, NODE)
        repo.git("branch", "-m", "work")
        repo.git("branch", "other")
        repo.git("reflog", "expire", "--expire=now", "--all")  # It would tell that `main` became `work`.
    fresh.run("init", tmp_path / "code")
    text = (fresh.home / "config.yaml").read_text()
    return text.replace(str(tmp_path), "~").splitlines()


@pytest.fixture
def annotated():
    site = example.Enrolment({"path": "~/code/site"}, {"check": "make test"})
    return example.with_projects(example.annotated_config(), [site]).splitlines()


def test_the_written_config_fits_one_screen_and_points_to_the_reference(written):
    assert {"    name: b-site", "    base: work", "    # setup: npm ci"} <= set(written)
    assert len(written) <= 24
    assert max(map(len, written)) <= 100
    assert "docs/config.md" in written[1]


def test_its_comments_can_be_uncommented_alone_or_all_together(written, tmp_path):
    numbers = commented_keys(written)
    assert len(numbers) == 10
    for chosen in [*([number] for number in numbers), numbers]:
        settings = config.parse(uncommented(written, chosen), Home(tmp_path))
        assert len(settings.projects) == 2
    assert (list(settings.workers), settings.night) == (["claude"], Settings(projects=[]).night)


def test_an_option_is_set_below_the_comment_that_shows_it(fresh, written):
    fresh.run("init", "--agent", "codex", "--page-url", "https://desk.invalid", "--no-push")
    fresh.run("init", "--notify", "${NOT_YET_SET}", status=1)
    text = (fresh.home / "config.yaml").read_text()
    assert re.findall(r"^# (\w+): .*\n((?:[^#].*\n)+)", text, re.MULTILINE) == [
        ("notify", 'notify: ["${NOT_YET_SET}"]\n'),
        ("page", 'page:\n  url: "https://desk.invalid"\n'),
        ("workers", "workers:\n  codex: {agent: codex}\n"),
        ("push", "push: false\n"),
    ]


def test_the_long_config_of_the_first_release_is_edited_in_place(fresh, tmp_path):
    fresh.home.mkdir()
    (fresh.home / "config.yaml").write_text(RELEASED)
    repo = Repo(tmp_path / "b", {"go.mod": "module b\n"})
    fresh.run("init", repo.path, "--agent", "codex", "--no-push")
    added = f"  - path: {repo.path}\n    name: b\n    # check: go vet ./...\n"
    expected = RELEASED.replace("make test\n", f"make test\n{added}")
    expected = expected.replace("one try.\n", "one try.\nworkers:\n  codex: {agent: codex}\n")
    expected = expected.replace("# push: false\n", "# push: false\npush: false\n")
    assert (fresh.home / "config.yaml").read_text().replace('"', "") == expected


def test_each_block_of_the_annotated_example_can_be_uncommented(annotated, tmp_path):
    blocks = []
    for number in commented_keys(annotated):
        if blocks and blocks[-1][-1] == number - 1:
            blocks[-1].append(number)
        else:
            blocks.append([number])
    assert len(blocks) == len(list(example.keys(Settings))) - 1  # all but `format`
    assert len(blocks[0]) == len(list(example.keys(Project))) - 1  # all but `path`
    for chosen in [*blocks, *(block[:1] for block in blocks), commented_keys(annotated)]:
        settings = config.parse(uncommented(annotated, chosen), Home(tmp_path))
        assert [project.name for project in settings.projects] == ["site"]
    assert settings.allow is None


def test_the_annotated_example_names_the_classes_that_are_filed_by_default(annotated):
    (line,) = [line for line in annotated if line.startswith("# allow:")]
    assert line.endswith(f"[{', '.join(FILED)}, red-base, flaky-test]")
