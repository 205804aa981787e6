"""After a kill, a full disk or a short write at any step of any verb, each commit counts whole or not at all.

By default the verbs in `REPRESENTATIVE` are swept: each step meets a kill and an ENOSPC. With NEED_ALL_TOOLS=1, as in
CI, every verb is, and those in `SWEPT_FULLY` meet all the faults. With THOROUGH=1 every verb meets all the faults, and
recovery is itself cut off after every verb.
"""

import importlib
import inspect
import pkgutil
import sys
from typing import get_args

import pytest

from gate import rules, verbs
from gate.model.events import Verb
from gate.storage.batch import Batch
from tests.desk import Desk
from tests.faults.cases import CASES
from tests.faults.sweep import EVERY_VERB, THOROUGH, Ending, NextCaller, failures, kills, perform, prepare

pytestmark = pytest.mark.usefixtures("still")

READ_ONLY = {"offers", "faults", "has_suspended", "inbox", "is_requested"}
SWEPT_FULLY = {"add as the first write", "claim", "drop a batch", "accept a rule", "remove"}
# One verb for each way in which a commit touches the disk.
REPRESENTATIVE = [
    "add as the first write",  # creates the folders and the trace
    "add a batch that shares one sync",  # syncs the whole file system
    "claim",  # replaces a file
    "drop a batch",  # moves several files to closed/
    "a note after a hand edit",  # adopts the edit first
    "a refusal",  # writes an event and no file
    "accept a rule",  # renames a file that is no entry
]
RECOVERED = ["done", "revoke a rule again"] if EVERY_VERB else ["done"]


@pytest.mark.parametrize("name", CASES if EVERY_VERB else REPRESENTATIVE)
def test_a_verb_counts_whole_or_not_at_all_and_its_status_says_which(desk, name):
    case, caller = CASES[name], NextCaller(desk)
    start = prepare(desk, case)
    *killed, whole = kills(desk, start, case.act)
    assert whole.status == case.status, whole
    steps = [ending.step for ending in killed]
    failed = failures(desk, start, case.act, steps, fully=THOROUGH or (EVERY_VERB and name in SWEPT_FULLY))
    before, after = caller.finds(Ending("nothing", None, None, "", start)), caller.finds(whole)
    seen = {caller.finds(ending): ending for ending in [*killed, *failed]}
    assert len({before, after, *seen}) == case.commits + 1, list(seen.values())
    assert before in seen
    for ending in failed:
        found = caller.finds(ending)
        if ending.status == 0 or ending.fault == "short":
            assert (ending.status, found) == (case.status, after), ending
        elif ending.status != case.status:
            assert ending.status == 1 and "No space left on device" in ending.said, ending
            if case.commits == 1 and (
                "was not made" in ending.said or (ending.fault == "full" and not case.afterwards)
            ):
                assert found == before, ending


@pytest.mark.parametrize("name", CASES if THOROUGH else RECOVERED)
def test_recovery_can_itself_be_cut_off(desk, name):
    case, caller = CASES[name], NextCaller(desk)
    start = prepare(desk, case)
    crashes = {frozenset(ending.left.items()): ending for ending in kills(desk, start, case.act)}
    for crash in crashes.values():
        if THOROUGH or any(name.startswith("queue/.stage/") for name in crash.left):
            *killed, whole = kills(desk, crash.left, "show a")
            failed = failures(desk, crash.left, "show a", [ending.step for ending in killed], fully=THOROUGH)
            for ending in [*killed, *failed, whole]:
                assert caller.finds(ending) == caller.finds(crash), (crash, ending)
                assert ending.status in (None, whole.status) or "No space left" in ending.said, (crash, ending)


def test_every_verb_has_a_case(tmp_path, repo):
    """A verb is a public function of gate.verbs or gate.rules that takes a batch, or a word of `Verb`."""
    modules = [importlib.import_module(f"gate.verbs.{found.name}") for found in pkgutil.iter_modules(verbs.__path__)]
    functions = {
        function.__code__: f"{module.__name__}.{name}"
        for module in [*modules, rules]
        for name, function in inspect.getmembers(module, inspect.isfunction)
        if function.__module__ == module.__name__ and name[0] != "_" and name not in READ_ONLY
        if function.__annotations__.get("batch") in (Batch, "Batch")
    }
    words = set(get_args(Verb))
    assert len(functions) > 40
    for number, case in enumerate(CASES.values()):
        desk = Desk(tmp_path / str(number))
        desk.enrol(repo)
        prepare(desk, case)
        earlier, tracer = len(desk.events("entry")), sys.gettrace()
        sys.settrace(lambda frame, *_: functions.pop(frame.f_code, None) and None)
        try:
            perform(desk, case.act)
        finally:
            sys.settrace(tracer)
        words -= {event["verb"] for event in desk.events("entry")[earlier:]}
    assert not (functions or words), "add a case to tests/faults/cases.py"
