"""The owner's standing rules: listing them, and answering an offer of one."""

from fleet.home import Home
from gate import rules
from gate.model.roles import Actor
from gate.rules import Offer as Offer
from gate.rules import Overview as Overview
from gate.rules import SavedRule as SavedRule
from gate.rules.decisions import NIGHTS as NIGHTS
from gate.storage.batch import Gate
from nightdesk.api.words import class_in_words


def read_overview(home: Home) -> Overview:
    """Return the offered, active and suspended rules. One that the owner has overruled is suspended first."""
    with Gate(home).batch() as batch:
        return rules.overview(batch, class_in_words)


def read_offers(home: Home) -> list[Offer]:
    with Gate(home).batch() as batch:
        return rules.offers(batch, class_in_words)


def accept(home: Home, actor: Actor, id: str) -> None:
    """Let an offered rule act, or resume a suspended one."""
    with Gate(home).batch(actor, "accept a rule") as batch:
        rules.accept(batch, id)


def decline(home: Home, actor: Actor, id: str) -> None:
    """Turn down an offer."""
    with Gate(home).batch(actor, "decline a rule") as batch:
        rules.decline(batch, id)


def revoke(home: Home, actor: Actor, id: str) -> None:
    """End a rule, or turn down an offer."""
    with Gate(home).batch(actor, "revoke a rule") as batch:
        rules.revoke(batch, id)
