"""The `rules` command."""

import click

from brief.text import plural
from nightdesk.api import rules
from nightdesk.cli import layout
from nightdesk.cli.common import caller, command, existing_home, json_option, out, out_json, say

_MOST_CASES = 5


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
    home = existing_home()
    if action:
        if not id:
            raise click.UsageError(f"{action} which rule? `nightdesk rules` lists them")
        if action == "accept":
            rules.accept(home, caller(), id)
            say(f"{id} acts from the next night on.")
        else:
            rules.revoke(home, caller(), id)
            say(f"{id} will settle nothing.")
    overview = rules.read_overview(home)
    for fault in overview.faults:
        say(fault)
    if as_json:
        out_json(overview)
    elif not action:
        _print_overview(overview)


def _print_overview(overview: rules.Overview) -> None:
    for offer in overview.offered:
        out(f"offered: {offer.id}\n  {layout.one_line(offer.sentence)}\n  It would have settled:")
        for case in offer.cases:
            out(f"  - {layout.one_line(case)}")
    for state, saved_rules in (("active", overview.active), ("suspended", overview.suspended)):
        for rule in saved_rules:
            _print_rule(state, rule)
    if overview.offered or overview.suspended:
        say("`nightdesk rules accept RULE` lets one act.")
    elif not overview.active:
        say("No rules. One is offered when you give the same answer three times running to one class and reason.")


def _print_rule(state: str, rule: rules.SavedRule) -> None:
    out(f"{state}: {rule.id}\n  {layout.one_line(rule.sentence)}\n  {rule.file}")
    if rule.why:
        out(f"  Suspended because {layout.one_line(rule.why)}.")
    if rule.settled:
        out(f"  It gave {plural(len(rule.settled), 'answer')} in the last {rules.NIGHTS} nights, most recently to:")
    for case in rule.settled[:_MOST_CASES]:
        out(f"  - {case.id} {layout.one_line(case.project)}: {layout.one_line(case.title)}")
