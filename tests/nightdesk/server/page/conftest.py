import threading

import pytest

from nightdesk.delivery import links
from nightdesk.server import app, listener
from tests.nightdesk.server.page.browser import OFFLINE
from tests.nightdesk.server.page.site import Site
from tests.tools import need


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    path = need("chromium")
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=path, args=OFFLINE) as browser:
        yield browser


@pytest.fixture(scope="session")
def _server():
    """One real server on loopback, which hands each request to the running test's app."""
    current = {}

    async def relay(scope, receive, send):
        await current["app"](scope, receive, send)

    with listener.listen("127.0.0.1", 0) as socket:
        running = listener.build(relay)
        thread = threading.Thread(target=running.run, args=([socket],))
        thread.start()
        yield current, links.local_url(*socket.getsockname())
        running.should_exit = True
        thread.join()


@pytest.fixture
def site(desk, _server, monkeypatch):
    """The page of `desk`, with a client that has opened its link."""
    current, address = _server
    for name, value in desk.env().items():
        monkeypatch.setenv(name, value)
    site = Site(desk, address, lambda home, url: current.update(app=app.build(home, url)))
    with site.client:
        site.publish(address)
        site.client.get(site.link())
        yield site
