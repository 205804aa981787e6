"""`note`, `propose` and `escalate`."""

import sys

import click

from fleet import files
from gate.model.roles import Refused
from gate.verbs import writing
from gate.verbs.adding import MAX_TEXT, check_text
from nightdesk.cli import entries
from nightdesk.cli.common import (
    caller,
    command,
    json_option,
    open_gate,
    out_json,
    outbox,
    remote_counter,
    say,
    token_option,
    version_option,
)


def _from_stdin() -> str:
    most = 4 * MAX_TEXT + 3  # the longest characters that UTF-8 has, after a BOM
    data = sys.stdin.buffer.read(most + 1)
    if len(data) > most:
        raise Refused(f"stdin is longer than the limit of {MAX_TEXT:,} characters")
    return files.decode(data, "stdin")


def _verb(name: str, metavar: str, summary: str) -> click.Command:
    @command(name)
    @click.argument("id")
    @click.argument("text", metavar=metavar)
    @token_option
    @version_option
    @json_option
    def write(id: str, text: str, token: str | None, if_version: int | None, as_json: bool, **options: bool) -> None:
        text = _from_stdin() if text == "-" else text
        if letters := outbox():
            from gate.verbs.outbox import OutboxCall, post

            if options.get("approval"):
                raise Refused("a child cannot wait for an approval: `propose` without it, then `escalate`")
            check_text(text, metavar.lower())
            post(letters, OutboxCall(verb=name, id=id, text=text, if_version=if_version))
            say("Posted. The desk writes it when this try ends.")
            if as_json:
                out_json({"posted": name})
            return
        if remote := remote_counter():
            entries.tell(getattr(remote, name)(id, token or "", text, if_version=if_version, **options), as_json)
            return
        with open_gate().batch(caller(token), name) as batch:
            page = getattr(writing, name)(batch, id, text, if_version, **options)
        entries.answer(page, as_json)

    write.help = f"{summary}\n\nWith --token as the holder, without as the owner. A {metavar} of - is read from stdin."
    # A text may start with a dash, and an h in it must not then be taken for -h.
    write.context_settings.update(ignore_unknown_options=True, help_option_names=["--help"])
    return write


note = _verb("note", "TEXT", "Append a note to an entry.")
propose = _verb("propose", "TEXT", "Write an entry's proposal: how the work would be done.")
escalate = _verb("escalate", "REASON", "Hand an entry to the owner.")
propose.params.append(click.Option(["--approval"], is_flag=True, help="Ask the owner to approve it before you finish."))
