"""The agent Codex, started as `codex exec --json`."""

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
# Codex refuses to start if it is told to turn off a feature that it does not know.
PROBE: tuple[str, ...] = ("features", "list", *(f"--disable={feature}" for feature in _FEATURES_OFF))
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


def arguments(options: AgentOptions) -> list[str]:
    worker = options.worker
    words = ["exec", "--json", "--ephemeral"]
    # Trust is kept in the user's config, and without trust a repository's `.codex/` is not loaded.
    words += ["--ignore-user-config", "--ignore-rules"]
    for feature in _FEATURES_OFF:
        words += ["--disable", feature]
    words += ["-c", "approval_policy=never"]
    words += ["-c", "allow_login_shell=false"]  # A login shell resets PATH, and loses `nightdesk`.
    if options.sandboxed:  # Its own sandbox is not needed inside the desk's.
        words += ["--sandbox", "danger-full-access"]
    else:
        words += ["--sandbox", "workspace-write", "--add-dir", str(options.scratch)]
    if worker.model:
        words += ["--model", worker.model]
    return [*words, *worker.args, "-"]


def environment(env: Mapping[str, str]) -> dict[str, str]:
    """Copy OPENAI_API_KEY to CODEX_API_KEY, which is the only key that `codex exec` reads."""
    if "OPENAI_API_KEY" in env:
        return {"CODEX_API_KEY": env["OPENAI_API_KEY"], **env}
    return dict(env)


def login(env: Mapping[str, str]) -> Login | None:
    folder = Path(env.get("CODEX_HOME") or Path.home() / ".codex")
    return Login(folder / "auth.json", "CODEX_HOME", ("tokens", "last_refresh"))


def read_event(line: bytes, state: AgentState) -> Iterator[str]:
    event = msgspec.json.decode(line, type=_Event)
    if event.item:
        if event.item.type != "error":  # An item of that type is only a warning.
            state.answered = True
            state.retrying = None
        yield from _transcript(event.item, event.type)
    elif event.type == "error":
        state.retrying = event.message
        yield f"error: {event.message}"
    elif event.type == "turn.failed" and event.error:
        state.retrying = None
        if not _OWN_FAULT.search(event.error.message):
            state.outage = event.error.message
            state.resets_at = _reset_time(event.error.message)
    elif event.type == "turn.completed" and event.usage:
        state.retrying = None
        state.tokens_in = event.usage.input_tokens
        state.tokens_out = event.usage.output_tokens


def _reset_time(message: str) -> datetime | None:
    """Return when the quota comes back. Codex gives local time, with no seconds, and with no date if that is today."""
    match = _RESET.search(message)
    if not match:
        return None
    month_and_day, year, time_of_day = match.groups()
    date = month_and_day + year if month_and_day else f"{clock.now():%b %d, %Y}"
    try:
        return datetime.strptime(f"{date} {time_of_day}", "%b %d, %Y %I:%M %p").astimezone() + timedelta(minutes=1)
    except ValueError:
        return None


def _transcript(item: _Item, event_type: str) -> Iterator[str]:
    if event_type == "item.started" and item.command:
        yield f"$ {item.command}"
    elif event_type == "item.completed":
        yield item.text or item.message or item.aggregated_output
        for change in item.changes:
            yield f"edit {change.path}"
        if item.status == "declined":
            yield f"denied: {item.command or item.type}"
        elif item.status == "failed":
            yield f"failed: {item.command or item.type}"
