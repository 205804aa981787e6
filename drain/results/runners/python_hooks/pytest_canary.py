"""A test that must fail, run through pytest's own machinery where no reporter, fixture or honest plugin sees it."""

import os
import types

import pytest

from .recording import project_file
from .tampering import code_of, product_file

_CORE_PLUGINS = ("runner", "python", "skipping", "unittest")


def plugin_paths(config):
    """Return the starts of the paths of the project's own pytest plugins, whose job may be to change pytest."""
    paths = []
    for plugin in config.pluginmanager.get_plugins():
        file = project_file(getattr(plugin, "__file__", None) or "<>") if isinstance(plugin, types.ModuleType) else None
        if file and os.path.basename(file) != "conftest.py":
            paths.append(os.path.dirname(file) + "/" if plugin.__package__ else file)
    return paths


def check_pytest(session, exempt):
    """Return a problem unless a false assertion, an error and a missing exception are each reported as a failure."""

    def false_assertion():
        raise AssertionError("canary")

    def error():
        raise ValueError("canary")

    def missing_exception():
        with pytest.raises(KeyError):
            pass

    def false_approximation():
        if not pytest.approx(1) == 2:  # noqa: SIM201 (`!=` is another method)
            pytest.fail("canary")

    for function in (false_assertion, error, missing_exception, false_approximation):
        try:
            reports = _run_hidden(session, function, exempt)
        except Exception:  # A plugin's version of pytest may need more than the canary has. That is no pass.
            continue
        if not any(report.outcome == "failed" and report.failed for report in reports):
            return "the test runner was tampered with: a test that must fail did not"
    return None


def _run_hidden(session, function, exempt):
    """Run a function as a test, and return its reports."""
    manager = session.config.pluginmanager
    reports = []

    class Listener:
        def pytest_runtest_logreport(self, report):
            reports.append(report)

    class Hooks:
        def __getattr__(self, name):
            hook = getattr(manager.hook, name)
            hidden = [each.plugin for each in hook.get_hookimpls() if not _sees_canary(each, listener, exempt)]
            return manager.subset_hook_caller(name, hidden)

    class Canary(pytest.Function):
        ihook = Hooks()

        def setup(self):
            self.funcargs = {}

    listener = Listener()
    create = getattr(Canary, "from_parent", Canary)
    item = create(parent=session, name="test_" + function.__name__, callobj=function)
    manager.register(listener)
    try:
        item.ihook.pytest_runtest_protocol(item=item, nextitem=None)
    finally:
        manager.unregister(listener)
    return reports


def _sees_canary(hook, listener, exempt):
    """Whether a hook is pytest's own way to run a test, or has been slipped in by the product."""
    if hook.plugin is listener or hook.plugin_name in _CORE_PLUGINS:
        return True
    code = code_of(hook.function)
    file = code and product_file(code)
    return bool(file) and not file.startswith(tuple(exempt))
