import os

import pytest

from tests.delivery.conftest import web  # noqa: F401
from tests.faults.sweep import hold_still


@pytest.fixture
def still(monkeypatch):
    hold_still(monkeypatch)
    monkeypatch.setattr(os, "fsync", lambda descriptor: None)
