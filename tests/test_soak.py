"""The parts of the soak that can rot unseen. The soak itself is a benchmark."""

from random import Random
from types import SimpleNamespace
from typing import get_args

import pytest

from benchmarks.soak import note, plots, verdicts
from benchmarks.soak.cases import Kind
from benchmarks.soak.children import FAILURES, SHORTCUTS
from benchmarks.soak.languages import PYTHON
from benchmarks.soak.regressions import REGRESSIONS
from tests.paths import ROOT


@pytest.mark.parametrize("regression", REGRESSIONS, ids=lambda regression: regression.name)
def test_each_old_fault_can_still_be_put_back(regression):
    edited = regression.edited(ROOT)

    assert edited != (ROOT / regression.path).read_text()
    if regression.path.endswith(".py"):
        compile(edited, regression.path, "exec")


def test_an_edit_that_no_longer_applies_is_an_error():
    with pytest.raises(LookupError, match="0 times"):
        REGRESSIONS[0]._replace(edits={"no such code": ""}).edited(ROOT)


@pytest.mark.parametrize("seed", range(3))
def test_one_round_has_every_kind_of_case_and_of_child(seed):
    repositories = [SimpleNamespace(hosted=number == 3) for number in range(4)]

    dealt = plots.deal(repositories, Random(seed))

    assert {plot.kind for plot in dealt} == set(get_args(Kind))
    assert {act for plot in dealt for act in plot.acts} >= {*FAILURES, *SHORTCUTS}


def test_a_line_of_the_note_that_the_soak_cannot_read_is_not_passed_over():
    claims = note.read("Needs you:\n- All is well\nHandled:\n- 2 reviews merged.\n- the rest.\n")

    assert [(claim.kind, claim.count) for claim in claims] == [("unknown", 1), ("merged", 2), ("unknown", 1)]


@pytest.mark.parametrize(("version", "verdict"), [("good", "passes"), ("special-cased", "fails")])
def test_the_judge_tests_more_than_the_example_that_children_see(version, verdict):
    files = {PYTHON.source_file("part1"): PYTHON.source("part1", version)}

    assert verdicts.verdict(PYTHON, files, "part1") == verdict


def test_a_line_is_about_the_test_in_its_subject_and_not_one_in_its_cause():
    broken = "Needs you:\n- py2: main is broken (2 days): test_part118 fails; first bad commit d5ddccffe7, x\n"
    stuck = "Still stuck: py2, mend main, 1st night (lost: test_part100).\n"

    assert [claim.name for claim in note.read(broken + stuck)] == ["part118", None]
