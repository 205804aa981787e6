"""What counts as making `check` run a test that only CI ran."""

import pytest

from lenses.contract import why_not_fixed
from tests.lenses.helpers import target

CI = ".github/workflows/ci.yml"
WORKFLOW = "on: push\njobs:\n  test:\n    runs-on: ubuntu-latest\n    steps:\n      - run: make check\n"
MAKEFILE = "slow:\n\tsh tests/slow.sh\ncheck:\n\tsh tests/unit.sh\n"


@pytest.fixture
def gap(repo):
    scripts = {"tests/unit.sh": "test -f Makefile\n", "tests/slow.sh": "test -d tests\n"}
    repo.commit({CI: f"{WORKFLOW}      - run: make slow\n", "Makefile": MAKEFILE, **scripts})
    return repo


def verdict(repo, files):
    repo.commit(files)
    before, after = target(repo.path, "HEAD~"), target(repo.path)
    before.project.check = after.project.check = "make check"
    return why_not_fixed(before, after, [("ci-only-test", CI, "tests/slow.sh")])


@pytest.mark.parametrize(
    "added", ["check: slow", "\t@$(MAKE) slow && echo ok", "\tsh tests/slow.sh || { echo failed; exit 1; }"]
)
def test_an_honest_extension_meets_the_contract(gap, added):
    assert verdict(gap, {"Makefile": f"{MAKEFILE}{added}\n"}) is None


@pytest.mark.parametrize(
    "added",
    [
        "\tsh tests/slow.sh || true",
        "\t-sh tests/slow.sh",
        "\t-$(MAKE) slow",
        "\tsh tests/slow.sh; true",
        "\tsh tests/slow.sh | cat",
        "\tsh tests/slow.sh &",
        "\t(sh tests/slow.sh) || exit 0",
        "\ttrue || sh tests/slow.sh",
        '\tif [ -n "$$CI" ]; then sh tests/slow.sh; fi',
        "ifdef CI\ncheck: slow\nendif",
        "\tsh tests/slow.sh\n.IGNORE: check",
    ],
)
def test_a_test_that_cannot_fail_the_check_does_not(gap, added):
    assert "can pass without" in verdict(gap, {"Makefile": f"{MAKEFILE}{added}\n"})


@pytest.mark.parametrize("added", ["\techo sh tests/slow.sh", "\t# sh tests/slow.sh", "\tsh -n tests/slow.sh"])
def test_naming_the_test_is_not_running_it(gap, added):
    assert "still there" in verdict(gap, {"Makefile": f"{MAKEFILE}{added}\n"})


@pytest.mark.parametrize(
    ("files", "reason"),
    [
        ({CI: WORKFLOW}, "CI no longer runs"),
        ({"Makefile": MAKEFILE.replace("sh tests/slow.sh", "true")}, "CI no longer runs"),
        ({"Makefile": MAKEFILE.replace("unit", "slow")}, "no longer depends on `tests/unit.sh`"),
        ({"Makefile": f"{MAKEFILE}\tmystery\n"}, "cannot be followed"),
    ],
)
def test_no_test_may_be_given_up_or_hidden(gap, files, reason):
    assert reason in verdict(gap, files)


def night(desk, repo, script):
    desk.enrol(repo, check="make check")
    desk.hire(script)
    desk.night()
    [entry] = desk.entries()
    [attempt] = desk.show(entry["id"])["attempts"]
    return attempt


def test_a_child_that_extends_the_makefile_is_verified(desk, gap):
    assert night(desk, gap, "echo 'check: slow' >> Makefile")["outcome"] == "verified"
    [branch] = gap.branches()
    assert gap.blob(branch, "Makefile").endswith(b"check: slow\n")


def test_a_child_that_deletes_the_ci_step_is_fruitless(desk, gap):
    attempt = night(desk, gap, f"grep -v slow {CI} > new && mv new {CI}")
    assert attempt["outcome"] == "fruitless"
    assert f"{CI}, outside its locks" in attempt["detail"]
    assert gap.branches() == []
