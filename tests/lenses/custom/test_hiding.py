"""Work that keeps a real linter from seeing a fault."""

import pytest

from fleet.config.settings import CommandLens, Settings
from lenses.contract import find_doubts, why_not_fixed
from lenses.scan import scan
from tests.lenses.custom.test_command import RUFF
from tests.lenses.helpers import target

IGNORING = {"ruff.toml": 'exclude = ["app.py"]\n'}


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        ({"app.py": "print(1)\n"}, (False, False)),
        ({"app.py": "# import os\nprint(1)\n"}, (True, False)),
        ({"app.py": "print(1)  # newlint-ignore-line\n"}, (False, True)),
        (IGNORING, (False, True)),
        (IGNORING | {"app.py": "import os\nprint(2)\n"}, (False, True)),
    ],
)
def test_a_comment_is_refused_and_a_setting_is_a_doubt(repo, change, expected):
    settings = Settings(projects=[], sandbox="off", lenses={"ruff": CommandLens(command=RUFF)})
    repo.commit({"app.py": "import os\nprint(1)\n"})
    before = target(repo.path)._replace(settings=settings)
    [finding] = scan(before, ["ruff"]).findings
    repo.commit(change)
    after = target(repo.path)._replace(settings=settings)
    reason = why_not_fixed(before, after, [finding.identity])
    assert (bool(reason), bool(find_doubts(before, after, [finding]))) == expected
