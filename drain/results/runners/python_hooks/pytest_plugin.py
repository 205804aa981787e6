"""Recording each start of pytest. The plugins need no option or variable, which a recipe could overwrite."""

import os
import sys
import traceback

from .recording import Recording, build_error, explain, project_file


def install(config_module):
    """Wrap the step in which pytest reads its settings and first conftest.py, which may already import the product."""
    original = config_module._prepareconfig

    def _prepareconfig(*args, **options):
        __tracebackhide__ = True
        is_wanted = Recording.is_wanted()
        if not is_wanted and "PYTEST_XDIST_WORKER" not in os.environ:
            return original(*args, **options)
        from . import pytest_session, tampering  # They import pytest, which was only half imported before.

        snapshot = tampering.Snapshot()
        if not is_wanted:
            config = original(*args, **options)
            config.pluginmanager.register(pytest_session.WorkerStarter(snapshot))
            return config
        recording = Recording("pytest")
        try:
            config = original(*args, **options)
        except BaseException as error:
            _record_failed_start(recording, error)
            raise
        pytest_session.start(config, recording, snapshot)
        return config

    config_module._prepareconfig = _prepareconfig


def _record_failed_start(recording, error):
    if type(error).__name__ == "ConftestImportFailure":
        cause = getattr(error, "cause", None) or error.excinfo[1]
        text = "".join(traceback.format_exception(type(cause), cause, cause.__traceback__))
        recording.add_case(**build_error(project_file(error.path) or str(error.path), explain(text)))
        recording.end(stopped_early=True)
    elif isinstance(error, sys.modules["pytest"].UsageError):
        recording.end()
    else:
        recording.leave()
