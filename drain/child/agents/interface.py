"""What the drain needs to know of a coding agent."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import NamedTuple, Protocol

from fleet.config.settings import Worker


class AgentOptions(NamedTuple):
    """What one try may use. `scratch` holds the outbox."""

    worker: Worker
    allowance_usd: float
    sandboxed: bool
    scratch: Path


class Login(NamedTuple):
    """Where a subscription's tokens are. With `folder_variable`, a sandbox gets a copy, and `renewed` keys return."""

    file: Path
    folder_variable: str | None = None
    renewed: tuple[str, ...] = ()


@dataclass
class AgentState:
    """What the agent's own events have said so far. `retrying` is an API failure that it has not yet got past."""

    answered: bool = False
    last_answer: str | None = None
    tokens_in: int = 0
    tokens_out: int = 0
    cost_usd: float | None = None
    out_of_budget: bool = False
    outage: str | None = None
    retrying: str | None = None
    resets_at: datetime | None = None


class Agent(Protocol):
    PRICED: bool
    KEYS: tuple[str, ...]  # the variables that make it bill by use

    def arguments(self, terms: AgentOptions) -> list[str]:
        """They make it read the prompt from stdin, and print one JSON event a line."""

    def environment(self, env: Mapping[str, str]) -> dict[str, str]: ...

    def login(self, env: Mapping[str, str]) -> Login | None: ...

    def read(self, line: bytes, account: AgentState) -> Iterator[str]:
        """Enter one event in the account, and yield its transcript. Raises `msgspec.DecodeError` for any other line."""
