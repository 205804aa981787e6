"""Reports tracked private keys and .env secrets, and workflows that run strangers' code with secrets."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from lenses.model import Finding, Skip
from lenses.risk.classes import RISK

if TYPE_CHECKING:
    from lenses.view import CommitView

CLASSES = {RISK: "risk"}
FILED: frozenset[str] = frozenset()
CACHED = True


def find(view: "CommitView") -> Iterable[Finding | Skip]:
    from lenses.risk import findings

    return findings.find(view)
