import threading

import pytest

from nightdesk.page import app, links, server
from tests.page.site import Site


@pytest.fixture(scope="session")
def _server():
    """One real server on loopback, which hands each request to the running test's app."""
    current = {}

    async def relay(scope, receive, send):
        await current["app"](scope, receive, send)

    with server.listen("127.0.0.1", 0) as listener:
        running = server.build(relay)
        thread = threading.Thread(target=running.run, args=([listener],))
        thread.start()
        yield current, links.address(*listener.getsockname())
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
