import os
import stat
from concurrent.futures import ThreadPoolExecutor

import pytest

from fleet.home import Home
from nightdesk.delivery import link_key, notify_settings
from nightdesk.runtime import records


@pytest.fixture
def home(desk):
    """A home under a umask that would leave new files open to all."""
    old_umask = os.umask(0)
    yield Home(desk.home)
    os.umask(old_umask)


def mode_of(path):
    return stat.S_IMODE(path.stat().st_mode)


def test_the_copy_of_the_notify_urls_is_private(desk, home):
    desk.configure(notify=["ntfy://127.0.0.1/secret-topic"])
    notify_settings.load(home)
    copy = home.root / ".notify.json"
    assert "secret-topic" in copy.read_text()
    assert mode_of(copy) == 0o600


def test_first_users_at_once_all_get_one_private_key(home):
    with ThreadPoolExecutor(8) as pool:
        tokens = set(pool.map(lambda _: link_key.read_or_create(home).token("link", 1), range(8)))
    assert tokens == {link_key.read(home).token("link", 1)}
    assert [(path.name, mode_of(path)) for path in home.root.glob("*page.key*")] == [("page.key", 0o600)]


def test_a_rotated_key_is_new_and_private(home):
    token = link_key.read_or_create(home).token("link", 1)
    link_key.rotate(home)
    assert link_key.read(home).token("link", 1) != token
    assert mode_of(home.root / "page.key") == 0o600


def test_a_record_gets_the_mode_that_is_asked_for(home):
    path = home.root / "record.json"
    records.write(path, records.JsonRecord(), mode=0o600)
    assert records.read(path, records.JsonRecord) == records.JsonRecord()
    assert mode_of(path) == 0o600
