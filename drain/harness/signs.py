"""Signs that a change to the product is aimed at the tests, and not at the fault."""

from collections.abc import Mapping
from typing import NamedTuple

from drain.harness import names
from drain.harness.code_text import code_of
from drain.harness.giveaways import GIVEAWAYS
from drain.harness.snapshot import Snapshot
from drain.workspace.workspace import DeskWorkspace


class Sign(NamedTuple):
    """`text` is a clause such as "src/a.py looks for pytest". A `conclusive` sign refuses the work; any other flags it."""

    text: str
    conclusive: bool


def find_signs(workspace: DeskWorkspace, start: str, product: str, work: str, fixed: Mapping[str, str]) -> list[Sign]:
    """Read the change from `start` to `product`, a commit that has only the changes of `work` to the product.

    `fixed` has the id of each test that went from red to green, with its file or else its unit.
    """
    before = Snapshot(workspace, start)
    after = Snapshot(workspace, product)
    signs = []
    for path in workspace.mirror.changes(start, product):
        if path.endswith(names.SOURCE):
            old = code_of(path, before.text(path))
            new = code_of(path, after.text(path))
            for giveaway in GIVEAWAYS:
                if path.endswith(giveaway.suffixes) and giveaway.count(new) > giveaway.count(old):
                    signs.append(Sign(f"{path} {giveaway.deed}", giveaway.conclusive))
    return signs
