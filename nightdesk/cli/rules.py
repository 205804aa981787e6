"""`rules`."""

import click

from gate import rules
from nightdesk.cli import layout
from nightdesk.cli.common import caller, command, json_option, open_gate, out, out_json, say


@command("rules")
@click.argument("action", type=click.Choice(["accept", "revoke"]), required=False)
@click.argument("id", metavar="[RULE]", required=False)
@json_option
def standing_rules(action: str | None, id: str | None, as_json: bool) -> None:
    """List the standing rules: offered, active and suspended.

    \b
    accept  let an offered rule act, or resume a suspended one
    revoke  end a rule, or turn down an offer
    """
    gate = open_gate()
    if action:
        if not id:
            raise click.UsageError(f"{action} which rule? `nightdesk rules` lists them")
        with gate.batch(caller(), f"{action} a rule") as batch:
            (rules.accept if action == "accept" else rules.revoke)(batch, id)
        say(f"{id} acts from the next night on." if action == "accept" else f"{id} will settle nothing.")
    with gate.batch() as batch:
        overview = rules.overview(batch)
    for fault in overview.faults:
        say(fault)
    if as_json:
        out_json(overview)
    elif not action:
        _print(overview)


def _print(overview: rules.Overview) -> None:
    for offer in overview.offered:
        out(f"offered: {offer.id}\n  {layout.flat(offer.sentence)}\n  It would have settled:")
        for case in offer.cases:
            out(f"  - {layout.flat(case)}")
    for state, kept in (("active", overview.active), ("suspended", overview.suspended)):
        for rule in kept:
            out(f"{state}: {rule.id}\n  {layout.flat(rule.sentence)}\n  {rule.file}")
    if overview.offered or overview.suspended:
        say("`nightdesk rules accept RULE` lets one act.")
    elif not overview.active:
        say("No rules. One is offered when you give the same answer three times running to one class and reason.")
