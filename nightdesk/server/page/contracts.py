"""The fields with which a form chooses a task's contract. contract.html.j2 shows them."""

from typing import Any

from fleet.errors import BadInput
from gate.model.wording import is_blank
from nightdesk.server.page.forms import FormFields
from nightdesk.server.page.keyboard import straighten


def read_terms(form: FormFields, default: str) -> dict[str, Any]:
    """Return the terms of the chosen contract, or none for `keep`. A form that chooses nothing gets `default`."""
    has_command = not is_blank(form.get("verify", ""))
    choice = form.get("contract") or ("command" if "verify" in form else default)
    if choice == "command":
        return {"verify": _read_command(form), "new_test": "adds_test" in form}
    if has_command:
        raise BadInput("you typed a command and chose another proof. Choose “A command”, or clear the command")
    if choice == "new-test":
        return {"verify": None, "new_test": True, "check_only": False}
    if choice == "unverified":
        return {"unverified": True, "check_only": False}
    if choice == "keep":
        return {}
    raise BadInput("choose what proves it done")


def suggest_command(form: FormFields) -> str | None:
    """Return the form's command with plain punctuation, if that is not how it was typed."""
    typed = form.get("verify", "").strip()
    plain = straighten(typed)
    return plain if plain != typed and not is_blank(plain) else None


def _read_command(form: FormFields) -> str:
    """Return the command as it was typed, or its plain form if the owner has seen and chosen that."""
    typed = form.get("verify", "")
    if is_blank(typed):
        raise BadInput("the command is empty. Type one, or choose another proof")
    plain = suggest_command(form)
    if plain and form.get("plain") != plain:
        raise BadInput(
            "the command has curly quotes, long dashes or odd spaces, which a shell reads as letters. "
            "Tick the plain form below it, or put such a character between straight quotes if you mean it"
        )
    return plain or typed.strip()
