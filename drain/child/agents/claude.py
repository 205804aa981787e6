"""The agent Claude Code, started as `claude -p` and read as `stream-json`."""

import json
from collections.abc import Iterator, Mapping
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated

import msgspec
from msgspec import Meta, Struct

from drain.child.agents.interface import AgentOptions, AgentState, Login

PRICED: bool = True
PROBE: tuple[str, ...] = ()
KEYS: tuple[str, ...] = (
    "ANTHROPIC_API_KEY",
    "ANTHROPIC_AUTH_TOKEN",
    "CLAUDE_CODE_USE_BEDROCK",
    "CLAUDE_CODE_USE_VERTEX",
    "CLAUDE_CODE_USE_FOUNDRY",
)

_DEFAULTS = {
    "CLAUDE_CODE_MAX_RETRIES": "4",
    "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
    "CLAUDE_CODE_DISABLE_AUTO_MEMORY": "1",
}


class _Tokens(Struct):
    input_tokens: int = 0
    cache_creation_input_tokens: int | None = None
    cache_read_input_tokens: int | None = None
    output_tokens: int = 0

    @property
    def all_input(self) -> int:
        return self.input_tokens + (self.cache_creation_input_tokens or 0) + (self.cache_read_input_tokens or 0)


class _ModelTokens(Struct, rename="camel"):
    input_tokens: int = 0
    cache_creation_input_tokens: int = 0
    cache_read_input_tokens: int = 0
    output_tokens: int = 0


class _Block(Struct):
    type: str
    text: str = ""
    name: str = ""
    input: object = None
    content: "str | list[_Block]" = ""


class _Message(Struct):
    id: str = ""
    content: str | list[_Block] = ""
    usage: _Tokens | None = None


class _Limit(Struct, rename="camel"):
    status: str = ""
    resets_at: Annotated[float, Meta(ge=0, le=1e11)] | None = None


class _Event(Struct):
    type: str
    subtype: str = ""
    message: str | _Message = ""
    error: str | None = None
    error_status: int | None = None
    rate_limit_info: _Limit | None = None
    is_error: bool = False
    terminal_reason: str | None = None
    api_error_status: int | None = None
    result: str = ""
    errors: list[str] = []
    total_cost_usd: float | None = None
    models: dict[str, _ModelTokens] = msgspec.field(name="modelUsage", default={})


def arguments(options: AgentOptions) -> list[str]:
    worker = options.worker
    words = ["-p", "--output-format", "stream-json", "--verbose", "--no-session-persistence"]
    words += ["--permission-mode", "acceptEdits", "--allowedTools", "Bash"]
    # The repository's settings can run code, and the owner's can hold a key that the config does not name.
    words += ["--setting-sources", "", "--strict-mcp-config"]
    words += ["--max-budget-usd", f"{options.allowance_usd:.4f}"]
    if worker.model:
        words += ["--model", worker.model]
    return [*words, *worker.args]


def environment(env: Mapping[str, str]) -> dict[str, str]:
    return {**_DEFAULTS, **env}


def login(env: Mapping[str, str]) -> Login | None:
    if env.get("CLAUDE_CODE_OAUTH_TOKEN"):
        return None
    folder = Path(env.get("CLAUDE_CONFIG_DIR") or Path.home() / ".claude")
    return Login(folder / ".credentials.json", "CLAUDE_CONFIG_DIR", ("claudeAiOauth",), refreshes_in_place=True)


def read_event(line: bytes, state: AgentState) -> Iterator[str]:
    event = msgspec.json.decode(line, type=_Event)
    if isinstance(event.message, _Message):
        if event.type == "assistant" and not event.error:
            _count_answer(event.message, state)
        yield from _transcript(event.message.content)
    elif event.type == "result":
        _read_result(event, state)
        yield from event.errors
    elif event.rate_limit_info:
        state.resets_at = _reset_time(event.rate_limit_info)
    elif event.subtype == "api_retry":
        state.retrying = f"API error {event.error_status}, {event.error}" if event.error_status else "no API answers"
        yield f"retrying: {state.retrying}"
    elif event.subtype == "permission_denied":
        yield f"denied: {event.message}"


def _reset_time(limit: _Limit) -> datetime | None:
    """Return when a quota that has been used up comes back."""
    if limit.status == "rejected" and limit.resets_at:
        return datetime.fromtimestamp(limit.resets_at, UTC)
    return None


def _count_answer(message: _Message, state: AgentState) -> None:
    """Add an answer's tokens, until the result gives the totals. Each block of an answer repeats its usage."""
    if message.usage and message.id != state.last_answer_id:
        state.tokens_in += message.usage.all_input
        state.tokens_out += message.usage.output_tokens
    state.answered = True
    state.last_answer_id = message.id
    state.retrying = None


def _read_result(result: _Event, state: AgentState) -> None:
    """Take the totals from the last event, and tell an outage from a failure of the try itself."""
    state.cost_usd = result.total_cost_usd
    state.retrying = None
    models = result.models.values()  # Unlike `usage`, these count subagents.
    if models:
        state.tokens_out = sum(model.output_tokens for model in models)
        state.tokens_in = sum(
            model.input_tokens + model.cache_creation_input_tokens + model.cache_read_input_tokens for model in models
        )
    state.out_of_budget = result.subtype == "error_max_budget_usd"
    # A request that goes bad in mid-try holds something that this try read, and is no reason to stop the worker.
    is_bad_request = result.api_error_status in (400, 413) and "credit" not in result.result.lower()
    is_own_fault = state.answered and is_bad_request
    if result.is_error and result.terminal_reason == "api_error" and not is_own_fault:
        state.outage = result.result or f"API error {result.api_error_status}"
    elif result.subtype == "error_during_execution" and not state.answered:
        state.outage = "; ".join(result.errors) or "it failed before the model answered"


def _transcript(content: str | list[_Block]) -> Iterator[str]:
    if isinstance(content, str):
        yield content
        return
    for block in content:
        if block.type == "tool_use":
            command = block.input.get("command") if isinstance(block.input, dict) else None
            yield f"$ {command}" if command else f"{block.name} {json.dumps(block.input, ensure_ascii=False)}"
        else:
            yield block.text
            yield from _transcript(block.content)
