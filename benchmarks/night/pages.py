"""What the phone's pages cost, from a running `serve`."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from urllib.parse import urljoin
from urllib.request import HTTPCookieProcessor, ProxyHandler, build_opener

import psutil
from desks import Cost, Desk


@contextmanager
def served(desk: Desk) -> Iterator[Callable[[str], Cost]]:
    """Yield a function that opens a page by its path. The processor time and the memory are the server's."""
    browser = build_opener(ProxyHandler({}), HTTPCookieProcessor())
    with desk.start("serve", "--port", "0") as process:
        assert process.stdout
        server = psutil.Process(process.pid)
        link = process.stdout.readline().strip()

        def open_page(path: str) -> Cost:
            cpu_before = sum(server.cpu_times()[:2])
            started = time.perf_counter()
            browser.open(urljoin(link, path)).read()
            wall = time.perf_counter() - started
            return Cost(wall, sum(server.cpu_times()[:2]) - cpu_before, server.memory_info().rss / 1e6)

        try:
            browser.open(link).read()
            yield open_page
        finally:
            process.terminate()
