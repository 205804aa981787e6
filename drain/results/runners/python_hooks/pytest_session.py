"""The pytest plugins. `Guard` works where the tests run, which with xdist is in each worker, and `Reporter` above."""

import os
import re
import sys

import pytest

from .pytest_canary import check_pytest, plugin_paths
from .recording import build_error, project_file, read_selection
from .tampering import check_unittest

_NO_TESTS_STATUS = 5
_KEY = "nightdesk"  # in what xdist sends to a worker and back


def start(config, recording, snapshot):
    """Register the plugins in the pytest that the command started."""
    if any(getattr(config.option, name, None) for name in ("version", "help", "markers")):
        recording.discard()
        return
    guard = Guard(config, recording.folder, snapshot)
    reporter = Reporter(config, recording, guard)
    config.pluginmanager.register(guard)
    config.pluginmanager.register(reporter)
    config.add_cleanup(reporter.end)


class WorkerStarter:
    """Registers a Guard, if this pytest turns out to be a worker of a recorded one."""

    def __init__(self, snapshot):
        self._snapshot = snapshot

    def pytest_configure(self, config):
        folder = getattr(config, "workerinput", {}).get(_KEY)
        if folder:
            config.pluginmanager.register(Guard(config, folder, self._snapshot))


class Names:
    """Turns pytest's node ids, which start at its rootdir, into names that start at the root of the repository."""

    def __init__(self, config):
        self._root = str(getattr(config, "rootpath", None) or config.rootdir)
        self._files = {}

    def learn(self, item):
        """Note an item's file, which its id does not give if it lies outside the rootdir."""
        path = item.nodeid.partition("::")[0]
        if path not in self._files:
            self._files[path] = project_file(getattr(item, "path", None) or item.fspath)

    def of(self, nodeid):
        """Return the fields of a case that name it."""
        path, separator, rest = nodeid.partition("::")
        if path not in self._files:
            self._files[path] = project_file(os.path.join(self._root, path))
        file = self._files[path]
        unit = file or path or "."
        function = re.split(r"[\[@]", rest)[0]  # xdist appends `@group`
        return {"id": unit + separator + rest, "group": unit + separator + function, "unit": unit, "file": file}


class Guard:
    """Leaves out the tests that need not run, and checks that the runner still tells the truth."""

    def __init__(self, config, folder, snapshot):
        self.names = Names(config)
        self.selection = read_selection(folder, "pytest")
        self.problem = None
        self._snapshot = snapshot
        self._exempt = plugin_paths(config)
        config.option.continue_on_collection_errors = True
        if self.selection and hasattr(config.option, "cov_fail_under"):  # Later steps of the command must still run.
            config.option.cov_fail_under = config.known_args_namespace.cov_fail_under = 0

    @pytest.hookimpl(hookwrapper=True)
    def pytest_collection_modifyitems(self, items):
        yield
        for item in items:
            self.names.learn(item)
        if self.selection:
            named = [(item, self.names.of(item.nodeid)) for item in items]
            items[:] = [item for item, names in named if self.selection(names["group"], names["unit"])]
        self.problem = self._snapshot.find_change(self._exempt)

    @pytest.hookimpl(hookwrapper=True, trylast=True)
    def pytest_runtest_makereport(self, call):
        has_raised = call.excinfo is not None
        outcome = yield
        if outcome.excinfo is None and (has_raised or call.excinfo is not None):
            outcome.get_result().nightdesk_raised = True

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtestloop(self, session):
        outcome = yield
        self.problem = self.problem or self._snapshot.find_change(self._exempt)
        was_stopped_by_failure = outcome.excinfo is not None and session.testsfailed
        # A canary would tear down what a stopped run has left, and is not called under --setup-only.
        if not (self.problem or was_stopped_by_failure or session.config.getoption("setuponly", False)):
            self.problem = check_pytest(session, self._exempt)
        if not self.problem and "unittest" in sys.modules:
            self.problem = check_unittest(sys.modules["unittest"])
        if hasattr(session.config, "workeroutput"):
            session.config.workeroutput[_KEY] = self.problem


class Reporter:
    """Makes one case of the reports of each test's set-up, call and teardown, and one of each subtest's."""

    def __init__(self, config, recording, guard):
        self._config = config
        self._recording = recording
        self._guard = guard
        self._verdicts = {}  # by node id, the status and message of each test that is under way
        self._expected = set()
        self._finished = set()
        self._uncollected = set()
        self._has_failure = False
        self._stopped_early = False
        self._problem = None
        self._is_in_session = False

    def pytest_sessionstart(self):
        self._is_in_session = True

    def pytest_collectreport(self, report):
        names = self._guard.names.of(report.nodeid)
        if report.passed or names["unit"] in self._uncollected:  # A file is collected once more for its doctests.
            return
        self._uncollected.add(names["unit"])
        if report.failed:
            self._has_failure = True
            self._recording.add_case(**build_error(names["unit"], _explain(report)))
        else:
            self._recording.add_case(status="skipped", **names)

    def pytest_collection_finish(self, session):
        self._expected.update(item.nodeid for item in session.items)

    @pytest.hookimpl(optionalhook=True)
    def pytest_configure_node(self, node):
        node.workerinput[_KEY] = self._recording.folder

    @pytest.hookimpl(optionalhook=True)
    def pytest_xdist_node_collection_finished(self, ids):
        self._expected.update(ids)

    @pytest.hookimpl(optionalhook=True)
    def pytest_testnodedown(self, node):
        self._problem = self._problem or getattr(node, "workeroutput", {}).get(_KEY)

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_logreport(self, report):
        if report.outcome not in ("passed", "failed", "skipped"):  # A plugin will run the test again.
            self._verdicts.pop(report.nodeid, None)
            return
        status = report.outcome
        if status == "passed" and getattr(report, "nightdesk_raised", False):
            status = "skipped"  # A plugin has excused the failure.
        message = _explain(report) if status == "failed" else ""
        self._has_failure = self._has_failure or status == "failed"
        is_subtest = hasattr(report, "sub_test_description") or hasattr(report, "_sub_test_description")
        if is_subtest:
            self._add_subtest(report, status, message)
        is_verdict = not is_subtest and (report.when == "call" or status == "skipped")
        has_failed = self._verdicts.get(report.nodeid, ("",))[0] == "failed"
        if not has_failed and (status == "failed" or is_verdict):
            self._verdicts[report.nodeid] = (status, message)
        if report.when not in ("setup", "call") and report.nodeid in self._verdicts:  # or "???", for a crashed worker
            self._finish(report.nodeid)

    def pytest_keyboard_interrupt(self, excinfo):
        if not self._has_failure or isinstance(excinfo.value, pytest.exit.Exception):
            self._problem = f"the run was cut short by {excinfo.exconly()}"

    def pytest_internalerror(self, excinfo):
        self._problem = f"the run was cut short by {excinfo.exconly()}"

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionfinish(self, session, exitstatus):
        self._is_in_session = False
        has_given_up = bool(session.shouldfail) or "." in self._uncollected
        self._stopped_early = has_given_up and not self._finished
        if self._guard.selection and exitstatus == _NO_TESTS_STATUS:  # The wanted tests may be in a later step.
            session.exitstatus = 0

    def end(self):
        for nodeid in list(self._verdicts):
            self._finish(nodeid)
        only_lists = any(getattr(self._config.option, name, None) for name in ("collectonly", "setuponly"))
        unrun = set() if only_lists else self._expected - self._finished
        problem = self._guard.problem or self._problem
        if self._is_in_session:
            problem = problem or "the run was cut short, before it had reported all its tests"
        if not (problem or self._has_failure):  # A plugin has passed over them in silence.
            for nodeid in sorted(unrun):
                self._recording.add_case(status="skipped", **self._guard.names.of(nodeid))
        self._recording.end(self._stopped_early or (self._has_failure and bool(unrun)), problem)

    def _finish(self, nodeid):
        status, message = self._verdicts.pop(nodeid)
        self._finished.add(nodeid)
        self._recording.add_case(status=status, message=message, **self._guard.names.of(nodeid))

    def _add_subtest(self, report, status, message):
        describe = getattr(report, "sub_test_description", None) or report._sub_test_description
        names = self._guard.names.of(report.nodeid)
        names["id"] += " " + describe()
        self._recording.add_case(status=status, message=message, **names)


def _explain(report):
    """Return the place and the message of a failure."""
    crash = getattr(report.longrepr, "reprcrash", None)
    if crash and project_file(crash.path):
        return f"{project_file(crash.path)}:{crash.lineno}: {crash.message}"
    text = str(report.longrepr)
    lines = [line for line in text.splitlines() if line.strip()]
    marked = [line[1:].strip() for line in lines if line.startswith("E ")]
    without_source = [line for line in lines[:-1] if not re.match(r"\d{3,} (?!\s*>>>)", line)]
    why = crash.message if crash else "\n".join(marked or without_source[-8:])
    places = re.findall(r"^([^\s:]+\.py):(\d+):", text, re.MULTILINE)
    own = [f"{project_file(path)}:{line}: " for path, line in places if project_file(path)]
    return "".join(own[-1:]) + why
