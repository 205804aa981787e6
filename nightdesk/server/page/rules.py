"""The page of standing rules: those that act, those that are suspended, and offers."""

from typing import Any

from fleet.errors import BadInput
from fleet.home import Home
from gate.model.roles import OWNER
from nightdesk.api import rules
from nightdesk.server.page.forms import FormFields, FormResult, PageRequest


def view(request: PageRequest) -> dict[str, Any]:
    return {"overview": rules.read_overview(request.home), "nights": rules.NIGHTS}


def handle_form(home: Home, form: FormFields) -> FormResult:
    if "accept" in form:
        rules.accept(home, OWNER, form["accept"])
        return FormResult(f"The rule {form['accept']} is accepted, and acts from the next night on.")
    if "decline" in form:
        rules.decline(home, OWNER, form["decline"])
        return FormResult(f"The rule {form['decline']} is declined.")
    if "revoke" in form:
        rules.revoke(home, OWNER, form["revoke"])
        return FormResult(f"The rule {form['revoke']} is revoked. What it has settled stays as it is.")
    raise BadInput("the form names no rule")
