"""Codex: `codex exec --json`."""

import re
from collections.abc import Iterator, Mapping
from datetime import datetime, timedelta
from pathlib import Path

import msgspec
from msgspec import Struct

from drain.child.agents.interface import AgentOptions, AgentState, Login
from fleet import clock

PRICED: bool = False
KEYS: tuple[str, ...] = ("CODEX_API_KEY", "OPENAI_API_KEY")

# Left on, the first waits for the network without end, and the others run code or reach the owner's accounts.
_FEATURES_OFF = ("unbounded_connection_retries", "hooks", "plugins", "apps")
_OWN_FAULT = re.compile(r"context window|context_length_exceeded|was flagged", re.IGNORECASE)
_RESET = re.compile(r"[Tt]ry again at (?:(\w{3} \d+)\w\w(, \d{4}) )?(\d+:\d\d [AP]M)")


class _Failure(Struct):
    message: str = ""


class _Tokens(Struct):
    input_tokens: int = 0
    output_tokens: int = 0


class _Change(Struct):
    path: str = ""


class _Item(Struct):
    type: str
    text: str = ""
    message: str = ""
    command: str = ""
    aggregated_output: str = ""
    status: str = ""
    changes: list[_Change] = []


class _Event(Struct):
    type: str
    message: str = ""
    item: _Item | None = None
    error: _Failure | None = None
    usage: _Tokens | None = None


def arguments(terms: AgentOptions) -> list[str]:
    own_sandbox = ("workspace-write", "--add-dir", str(terms.scratch))
    return [
        *("exec", "--json", "--ephemeral"),
        # Trust is kept in the user's config, and without trust a repository's `.codex/` is not loaded.
        *("--ignore-user-config", "--ignore-rules"),
        *(word for feature in _FEATURES_OFF for word in ("--disable", feature)),
        *("-c", "approval_policy=never"),
        *("-c", "allow_login_shell=false"),  # A login shell resets PATH, and loses `nightdesk`.
        *("--sandbox", *(("danger-full-access",) if terms.sandboxed else own_sandbox)),
        *(("--model", terms.worker.model) if terms.worker.model else ()),
        *terms.worker.args,
        "-",
    ]


def environment(env: Mapping[str, str]) -> dict[str, str]:
    """`codex exec` logs in with CODEX_API_KEY alone."""
    return {"CODEX_API_KEY": env["OPENAI_API_KEY"], **env} if "OPENAI_API_KEY" in env else dict(env)


def login(env: Mapping[str, str]) -> Login | None:
    folder = Path(env.get("CODEX_HOME") or Path.home() / ".codex")
    return Login(folder / "auth.json", "CODEX_HOME", ("tokens", "last_refresh"))


def read(line: bytes, account: AgentState) -> Iterator[str]:
    event = msgspec.json.decode(line, type=_Event)
    if item := event.item:
        if item.type != "error":  # Such an item is a mere warning.
            account.answered, account.retrying = True, None
        yield from _transcript(item, event.type)
    elif event.type == "error":
        account.retrying = event.message
        yield f"error: {event.message}"
    elif event.type == "turn.failed" and event.error:
        account.retrying = None
        if not _OWN_FAULT.search(message := event.error.message):
            account.outage, account.resets_at = message, _reset_in(message)
    elif event.type == "turn.completed" and event.usage:
        account.retrying = None
        account.tokens_in, account.tokens_out = event.usage.input_tokens, event.usage.output_tokens


def _reset_in(message: str) -> datetime | None:
    """Codex gives local time, without seconds, and without the date if that is today."""
    if not (found := _RESET.search(message)):
        return None
    day = found[1] + found[2] if found[1] else f"{clock.now():%b %d, %Y}"
    try:
        return datetime.strptime(f"{day} {found[3]}", "%b %d, %Y %I:%M %p").astimezone() + timedelta(minutes=1)
    except ValueError:
        return None


def _transcript(item: _Item, stage: str) -> Iterator[str]:
    if stage == "item.started" and item.command:
        yield f"$ {item.command}"
    elif stage == "item.completed":
        yield item.text or item.message or item.aggregated_output
        yield from (f"edit {change.path}" for change in item.changes)
        if item.status in ("declined", "failed"):
            yield f"{'denied' if item.status == 'declined' else 'failed'}: {item.command or item.type}"
