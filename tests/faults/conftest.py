import os

import pytest

from tests.faults.sweep import hold_still
from tests.fleet.forges.conftest import gitea  # noqa: F401
from tests.nightdesk.delivery.conftest import web  # noqa: F401


@pytest.fixture
def still(monkeypatch):
    hold_still(monkeypatch)
    monkeypatch.setattr(os, "fsync", lambda descriptor: None)
