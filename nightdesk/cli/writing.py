"""The commands `note`, `propose` and `escalate`."""

import sys
from collections.abc import Callable

import click

from fleet import files
from gate.model.roles import Refused
from nightdesk.api.worker import MAX_TEXT
from nightdesk.cli import entries
from nightdesk.cli.common import command, json_option, out_json, outbox, say, token_option, version_option
from nightdesk.cli.workers import caller_api

_MAX_STDIN_BYTES = 4 * MAX_TEXT + 3  # A character of UTF-8 has at most four bytes, and a byte order mark three.


def _text_command(name: str) -> Callable[[Callable[..., None]], click.Command]:
    """Return the decorator for a command whose text may start with a dash. An h in it is then not taken for -h."""
    return command(name, ignore_unknown_options=True, help_option_names=["--help"])


@_text_command("note")
@click.argument("id")
@click.argument("text", metavar="TEXT")
@token_option
@version_option
@json_option
def note(id: str, text: str, token: str | None, if_version: int | None, as_json: bool) -> None:
    """Append a note to an entry.

    Its holder passes --token, and the owner needs none. A TEXT of - is read from stdin.
    """
    text = _text_or_stdin(text)
    child_outbox = outbox()
    if child_outbox:
        child_outbox.note(id, text, if_version)
        _print_posted("note", as_json)
    else:
        entries.print_entry(caller_api(token).note(id, token, text, if_version=if_version), as_json)


@_text_command("propose")
@click.argument("id")
@click.argument("text", metavar="TEXT")
@token_option
@version_option
@json_option
@click.option("--approval", is_flag=True, help="Ask the owner to approve it before you finish.")
def propose(id: str, text: str, token: str | None, if_version: int | None, as_json: bool, approval: bool) -> None:
    """Write an entry's proposal: how the work would be done.

    Its holder passes --token, and the owner needs none. A TEXT of - is read from stdin.
    """
    text = _text_or_stdin(text)
    child_outbox = outbox()
    if child_outbox:
        child_outbox.propose(id, text, approval=approval, if_version=if_version)
        _print_posted("propose", as_json)
    else:
        entry = caller_api(token).propose(id, token, text, approval=approval, if_version=if_version)
        entries.print_entry(entry, as_json)


@_text_command("escalate")
@click.argument("id")
@click.argument("text", metavar="REASON")
@token_option
@version_option
@json_option
def escalate(id: str, text: str, token: str | None, if_version: int | None, as_json: bool) -> None:
    """Hand an entry to the owner.

    Its holder passes --token, and the owner needs none. A REASON of - is read from stdin.
    """
    reason = _text_or_stdin(text)
    child_outbox = outbox()
    if child_outbox:
        child_outbox.escalate(id, reason, if_version)
        _print_posted("escalate", as_json)
    else:
        entries.print_entry(caller_api(token).escalate(id, token, reason, if_version=if_version), as_json)


def _text_or_stdin(text: str) -> str:
    """Return the text, or if it is -, what stdin holds."""
    if text != "-":
        return text
    data = sys.stdin.buffer.read(_MAX_STDIN_BYTES + 1)
    if len(data) > _MAX_STDIN_BYTES:
        raise Refused(f"stdin is longer than the limit of {MAX_TEXT:,} characters")
    return files.decode(data, "stdin")


def _print_posted(verb: str, as_json: bool) -> None:
    say("Posted. The desk writes it when this try ends.")
    if as_json:
        out_json({"posted": verb})
