"""Claude Code: `claude -p`, read as `stream-json`."""

import json
from collections.abc import Iterator, Mapping
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated

import msgspec
from msgspec import Meta, Struct

from drain.child.agents.interface import AgentOptions, AgentState, Login

PRICED: bool = True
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


def arguments(terms: AgentOptions) -> list[str]:
    return [
        *("-p", "--output-format", "stream-json", "--verbose", "--no-session-persistence"),
        *("--permission-mode", "acceptEdits", "--allowedTools", "Bash"),
        # The repository's settings can run code, and the owner's can hold a key that the config does not name.
        *("--setting-sources", "", "--strict-mcp-config"),
        *("--max-budget-usd", f"{terms.allowance_usd:.4f}"),
        *(("--model", terms.worker.model) if terms.worker.model else ()),
        *terms.worker.args,
    ]


def environment(env: Mapping[str, str]) -> dict[str, str]:
    return {**_DEFAULTS, **env}


def login(env: Mapping[str, str]) -> Login | None:
    if env.get("CLAUDE_CODE_OAUTH_TOKEN"):
        return None
    return Login(Path(env.get("CLAUDE_CONFIG_DIR") or Path.home() / ".claude") / ".credentials.json")


def read(line: bytes, account: AgentState) -> Iterator[str]:
    event = msgspec.json.decode(line, type=_Event)
    if isinstance(event.message, _Message):
        if event.type == "assistant" and not event.error:
            _count_answer(event.message, account)
        yield from _transcript(event.message.content)
    elif event.type == "result":
        _close(event, account)
        yield from event.errors
    elif limit := event.rate_limit_info:
        rejected = limit.status == "rejected"
        account.resets_at = datetime.fromtimestamp(limit.resets_at, UTC) if rejected and limit.resets_at else None
    elif event.subtype == "api_retry":
        account.retrying = f"API error {event.error_status}, {event.error}" if event.error_status else "no API answers"
        yield f"retrying: {account.retrying}"
    elif event.subtype == "permission_denied":
        yield f"denied: {event.message}"


def _count_answer(message: _Message, account: AgentState) -> None:
    """Stands until the result comes. An answer's blocks are an event each, and all repeat its usage."""
    if message.usage and message.id != account.last_answer:
        account.tokens_in += message.usage.all_input
        account.tokens_out += message.usage.output_tokens
    account.answered, account.last_answer, account.retrying = True, message.id, None


def _close(result: _Event, account: AgentState) -> None:
    account.cost_usd, account.retrying = result.total_cost_usd, None
    if models := result.models.values():  # Unlike `usage`, this counts subagents.
        account.tokens_out = sum(model.output_tokens for model in models)
        account.tokens_in = sum(
            model.input_tokens + model.cache_creation_input_tokens + model.cache_read_input_tokens for model in models
        )
    account.out_of_budget = result.subtype == "error_max_budget_usd"
    # A request that goes bad in mid-try holds something that this try read, and is no reason to stop the worker.
    own_fault = account.answered and result.api_error_status in (400, 413) and "credit" not in result.result.lower()
    if result.is_error and result.terminal_reason == "api_error" and not own_fault:
        account.outage = result.result or f"API error {result.api_error_status}"
    elif result.subtype == "error_during_execution" and not account.answered:
        account.outage = "; ".join(result.errors) or "it failed before the model answered"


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
