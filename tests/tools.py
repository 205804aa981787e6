"""Real programs that some tests drive. `make tools` installs them."""

import os
from pathlib import Path

import pytest

BIN = Path(__file__).parent.parent / ".tools" / "bin"


def need(name):
    """The project's own copy of a program. Without it the test is skipped, or fails if NEED_ALL_TOOLS is set."""
    if not (BIN / name).exists():
        stop = pytest.fail if os.environ.get("NEED_ALL_TOOLS") else pytest.skip
        stop(f"{name} is not installed; `make tools` installs it")
    return BIN / name
