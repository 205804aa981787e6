"""A suite whose commands find the real Node, npm and pnpm, and whose checkout has the runners installed."""

import os

from tests.drain.results.suites import Suite
from tests.tools import BIN, need


def node_suite(folder, monkeypatch, sandbox="off"):
    need("node")
    suite = Suite(folder, monkeypatch, sandbox, reads=[str(BIN.parent.resolve())])
    monkeypatch.setenv("PATH", os.pathsep.join([str(BIN.resolve()), os.defpath]))
    suite.write({".npmrc": "update-notifier=false\n"})
    return suite


def install(suite, name):
    """Link a package of the tools into the checkout's node_modules."""
    program = need(name).resolve()
    modules = suite.path / "node_modules"
    (modules / ".bin").mkdir(parents=True, exist_ok=True)
    (modules / ".bin" / name).symlink_to(program)
    (modules / name).symlink_to(BIN.parent.resolve() / "npm" / "node_modules" / name)


def message_of(result, case_id):
    return next(case.message for case in result.cases if case.id == case_id)
