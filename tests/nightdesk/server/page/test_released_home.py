import html
import re
import shutil

import pytest

from tests.formats.test_releases import VERSIONS, restore


@pytest.mark.slow
@pytest.mark.parametrize("version", VERSIONS)
def test_every_page_of_a_released_home_opens(site, version):
    shutil.copytree(restore(version).home, site.home.root, dirs_exist_ok=True)
    pages = {}
    unread = {"/", "/board?column=closed"}
    while unread:
        path = unread.pop()
        response = site.client.get(path)
        assert response.status_code == 200, (path, response.text.partition("<main")[2])
        pages[path] = response.text
        unread |= {html.unescape(link) for link in re.findall(r'href="(/[^"#]*)', response.text)} - pages.keys()
    assert any(path.startswith("/reports/") for path in pages)
    assert any("What would merge" in text and 'class="added"' in text for text in pages.values())
