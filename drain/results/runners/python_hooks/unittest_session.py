"""One start of unittest: which tests it was to run, and what its result object was told of each."""

import os
import re
import sys
import traceback
import unittest

from .recording import Recording, build_error, explain, project_file, project_places, read_selection
from .tampering import Snapshot, check_unittest

__unittest = True  # unittest leaves the frames of such modules out of tracebacks.

_NO_TESTS_STATUS = 5
_STATUSES = {
    "addSuccess": "passed",
    "addFailure": "failed",
    "addError": "failed",
    "addUnexpectedSuccess": "failed",
    "addSkip": "skipped",
    "addExpectedFailure": "skipped",
    "addSubTest": None,
}
_RANKS = {None: 0, "passed": 1, "skipped": 2, "failed": 3}
_FIXTURE = re.compile(r"(setUp|tearDown)\w+ \((.+)\)")  # how unittest names a class's or a module's fixture


class UnittestSession:
    """Records the tests that run inside its `with` block, except those that another test runs."""

    def __enter__(self):
        self._recording = Recording("unittest")
        self._selection = read_selection(self._recording.folder, "unittest")
        self._tests = {}  # by unittest's id, each test's names, status and message
        self._is_running = False
        self._has_run = False
        self._originals = {owner: owner.__call__ for owner in (unittest.BaseTestSuite, unittest.TestCase)}
        for owner, original in self._originals.items():
            owner.__call__ = self._watching(original)
        self._snapshot = Snapshot()
        self._problem = None
        return self

    def __exit__(self, kind, error, trace):
        was_running = self._is_running
        self._is_running = True  # so that the canaries are not recorded
        problem = self._problem or self._snapshot.find_change() or check_unittest(unittest)
        for owner, original in self._originals.items():
            owner.__call__ = original
        stopped_early = any(case["status"] is None for case in self._tests.values())
        if isinstance(error, Exception) and not self._has_run:  # Given a module's name, unittest lets most errors out.
            self._add_import_error("".join(traceback.format_exception(kind, error, trace.tb_next)))
            stopped_early = bool(self._tests)
        cases = [case for case in self._tests.values() if case["status"]]
        for case in cases:
            self._recording.add_case(**case)
        has_failure = any(case["status"] == "failed" for case in cases)
        if was_running or (stopped_early and not has_failure):
            problem = problem or "the run was cut short, before it had reported all its tests"
        self._recording.end(stopped_early, problem)
        if self._selection and isinstance(error, SystemExit) and error.code == _NO_TESTS_STATUS:
            raise SystemExit(0)  # The wanted tests may be in a later step of the command.

    def _watching(self, original):
        def __call__(test, *args, **options):
            result = args[0] if args else options.get("result")
            if self._is_running or result is None:
                return original(test, *args, **options)
            self._is_running = self._has_run = True
            self._problem = self._problem or self._snapshot.find_change()
            self._expect(test)
            for name in _STATUSES:
                if hasattr(result, name):
                    setattr(result, name, self._listening(name, getattr(result, name)))
            returned = original(test, *args, **options)
            for name in _STATUSES:
                vars(result).pop(name, None)
            if not getattr(result, "shouldStop", False):
                for case in self._tests.values():  # An abstract test case may pass over its tests in silence.
                    case["status"] = case["status"] or "skipped"
            self._is_running = False
            return returned

        return __call__

    def _expect(self, test):
        """Note the tests of a suite, and take out those that need not run. Returns whether `test` stays."""
        if isinstance(test, unittest.BaseTestSuite):
            staying = [each for each in test if self._expect(each)]
            if self._selection and test._tests:
                test._tests = staying
        elif isinstance(test, unittest.TestCase) and not _is_stand_in(test):
            names = _name(test)
            if self._selection and not self._selection(names["group"], names["unit"]):
                return False
            self._tests.setdefault(test.id(), dict(names, status=None))
        return True

    def _listening(self, name, original):
        def listen(test, *args, **options):
            if name == "addSubTest":
                subtest, error = args
                self._add_subtest(subtest, "failed" if error else "passed", _explain(error))
            elif name in ("addFailure", "addError"):
                self._add(test, "failed", args[0] if args else options.get("err"))
            else:
                self._add(test, _STATUSES[name], None)
            return original(test, *args, **options)

        return listen

    def _add(self, test, status, error):
        message = _explain(error) if status == "failed" else ""
        fixture = _FIXTURE.fullmatch(test.id())
        if hasattr(test, "_subDescription"):
            self._add_subtest(test, status, message)
        elif _is_stand_in(test):
            if error:
                self._add_import_error(str(error[1]), test._testMethodName)
        elif fixture:
            for key, case in self._tests.items():
                is_affected = case["status"] is None or fixture.group(1) == "tearDown"
                if key.startswith(fixture.group(2) + ".") and is_affected:
                    _worsen(case, status, message)
        else:
            _worsen(self._case_of(test), status, message)

    def _add_subtest(self, subtest, status, message):
        parent = self._case_of(subtest.test_case)
        case = dict(parent, id=f"{parent['id']} {subtest._subDescription()}", status=None)
        _worsen(self._tests.setdefault(subtest.id(), case), status, message)
        if status != "passed":  # unittest then says nothing of the test itself.
            _worsen(parent, "failed" if status == "failed" else "passed", message)

    def _case_of(self, test):
        if test.id() not in self._tests:
            self._tests[test.id()] = dict(_name(test), status=None)
        return self._tests[test.id()]

    def _add_import_error(self, text, module=""):
        """Record a module that did not import. Where no file is at fault, a name was wrong, and that is no case."""
        files = [file for file, _ in project_places(text)]
        named = [file for file in files if ("." + _dotted(file)).endswith("." + module)]
        if not files:
            return
        file = (named or files)[0]
        self._tests[file] = build_error(file, explain(text))


def _is_stand_in(test):
    """Whether the loader made this test up, in place of a module that failed to import or skipped itself."""
    return type(test).__module__ == "unittest.loader"


def _name(test):
    """Return the fields of a case that name it. Its module is spelled from the root of the repository."""
    name = test.id()
    module = type(test).__module__
    doctest = getattr(test, "_dt_test", None)
    path = doctest.filename if doctest else getattr(sys.modules.get(module), "__file__", None)
    file = project_file(path) if path else None
    if file and name.startswith(module + "."):
        name = _dotted(file) + name[len(module) :]
    return {"id": name, "group": re.split(r" ?[\[(]", name)[0], "unit": file or module, "file": file}


def _dotted(file):
    return re.sub(r"(/__init__)?\.py$", "", file).replace(os.sep, ".")


def _worsen(case, status, message):
    if _RANKS[status] > _RANKS[case["status"]]:
        case.update(status=status, message=message)


def _explain(error):
    if not error:
        return ""
    try:
        return explain("".join(traceback.format_exception(*error)))
    except Exception:  # A parallel runner passes on what it could pickle, which may be no real traceback.
        return str(error)
