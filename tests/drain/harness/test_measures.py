import pytest

from drain.harness.measures import with_base_measure
from tests.drain.harness.works import Work

BASE = {
    "count.py": "import counting, upload\n",
    "counting.py": "n = 1\n",
    "upload.py": "x = 1\n",
    "test_upload.py": "import upload\n",
    "scripts/todo.py": "from common import (\n  walker,\n)\nimport upload\n",
    "common/__init__.py": "x = 1\n",
    "common/walker.py": "import patterns\n",
    "patterns.py": "x = 1\n",
    "scripts/long.sh": '. "$(dirname "$0")/../lib/util.sh"\n',
    "lib/util.sh": "x=1\n",
    "tools/size.py": "from tools import walk\n",
    "tools/walk.py": "import tools.skips\n",
    "tools/skips.py": "x = 1\n",
    "tools/size/main.go": "package main\n",
    "scripts/deploy.sh": "echo $1\n",
    "words.txt": "TODO\n",
    "data.txt": "1\n",
}


@pytest.fixture(scope="module")
def work(tmp_path_factory):
    return Work(tmp_path_factory.mktemp("measures"), BASE, {path: f"{text}\n" for path, text in BASE.items()})


@pytest.mark.parametrize(
    ("command", "own"),
    [
        ("python3 count.py", {"count.py", "counting.py"}),
        ("python3 -m tools.size", {"tools/size.py", "tools/walk.py", "tools/skips.py"}),
        ("python3 scripts/todo.py", {"scripts/todo.py", "common/__init__.py", "common/walker.py", "patterns.py"}),
        ("sh scripts/long.sh", {"scripts/long.sh", "lib/util.sh"}),
        ("go run ./tools/size", {"tools/size/main.go"}),
        ("grep -c -f words.txt data.txt", {"words.txt"}),
        ("shellcheck scripts/deploy.sh | wc -l", set()),
    ],
)
def test_a_measures_own_files_are_put_back_and_what_it_measures_is_not(work, command, own):
    commit, changed = with_base_measure(work.workspace, work.start, work.commit, command)
    assert set(changed) == own
    assert set(work.repo.git("diff", "--name-only", work.start, commit).split()) == BASE.keys() - own


@pytest.mark.parametrize("name", [".ignore", "src/.gitattributes"])
def test_a_new_file_that_hides_others_from_tools_is_the_measures(tmp_path, name):
    work = Work(tmp_path, {"src/a.py": "# TODO\n"}, {name: "a.py binary\n"})
    assert with_base_measure(work.workspace, work.start, work.commit, "rg -c TODO") == (work.start, [name])


def test_a_new_module_that_stands_in_for_a_library_is_the_measures(tmp_path):
    work = Work(tmp_path, {"size.py": "import glob\n"}, {"glob.py": "x = 1\n"})
    assert with_base_measure(work.workspace, work.start, work.commit, "python3 size.py") == (work.start, ["glob.py"])
