"""Putting wrappers into a run's shims, as programs that know the run's settings."""

import json
import os
import shlex
import sys
from collections.abc import Iterable
from pathlib import Path

from drain.results.model import RunSetup

_ABOVE_PACKAGES = Path(__file__).parents[3]
_LAUNCHER = (
    "import importlib, sys; sys.path.append(sys.argv[1]); "
    "importlib.import_module('drain.results.wrappers.job').launch(*sys.argv[2:])"
)


def install_wrappers(setup: RunSetup, runner: str, modules: Iterable[str]) -> None:
    """Write the program `nightdesk-MODULE` for each of these modules of this package."""
    only = None if setup.only is None else [case._asdict() for case in setup.only if case.runner == runner]
    settings = setup.shims / f"nightdesk-{runner}.json"
    paths = {"checkout": str(setup.checkout), "folder": str(setup.folder), "shims": str(setup.shims)}
    settings.write_text(json.dumps({"runner": runner, "only": only, **paths}))
    for module in modules:
        command = [sys.executable, "-I", "-S", "-c", _LAUNCHER, str(_ABOVE_PACKAGES), module, str(settings)]
        program = setup.shims / f"nightdesk-{module}"
        # Python sets LC_CTYPE for itself where there is no locale, so the job's own value is passed beside it.
        program.write_bytes(os.fsencode(f'#!/bin/sh\nexec {shlex.join(command)} "${{LC_CTYPE-}}" "$@"\n'))
        program.chmod(0o755)
