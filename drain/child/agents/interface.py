"""What the drain needs to know of a coding agent."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import NamedTuple, Protocol

from fleet.config.settings import Worker


class AgentOptions(NamedTuple):
    """What one try of an agent may use. `scratch` is the folder that holds its outbox."""

    worker: Worker
    allowance_usd: float
    sandboxed: bool
    scratch: Path


class Login(NamedTuple):
    """The file that holds a subscription's tokens.

    A sandboxed agent gets a copy in a folder that `folder_variable` names, and the copy's `refreshed_keys` are written
    back afterwards. An agent that `refreshes_in_place` needs no other key. It gets the file itself if that holds none,
    so that the owner and parallel tries see new tokens at once.
    """

    file: Path
    folder_variable: str
    refreshed_keys: tuple[str, ...]
    refreshes_in_place: bool = False


@dataclass
class AgentState:
    """What the agent's own events have said so far."""

    answered: bool = False  # whether the model has answered at all
    last_answer_id: str | None = None
    tokens_in: int = 0
    tokens_out: int = 0
    cost_usd: float | None = None
    out_of_budget: bool = False
    outage: str | None = None  # the failure of the API with which it gave up
    retrying: str | None = None  # a failure of the API that it has not yet got past
    resets_at: datetime | None = None  # when its quota comes back


class Agent(Protocol):
    """The module for one coding agent."""

    PRICED: bool
    """Whether it reports what it spent in dollars."""

    KEYS: tuple[str, ...]
    """The variables that make it bill by use, in place of a subscription."""

    PROBE: tuple[str, ...]
    """Arguments that call no model, and fail on a version that cannot run a try. Empty if there are none."""

    def arguments(self, options: AgentOptions) -> list[str]:
        """Return the arguments that make it read the prompt from stdin, and print one JSON event on each line."""

    def environment(self, env: Mapping[str, str]) -> dict[str, str]:
        """Return `env` with the variables that it needs to run unattended."""

    def login(self, env: Mapping[str, str]) -> Login | None:
        """Return where its subscription's login is, or None if it needs no file."""

    def read_event(self, line: bytes, state: AgentState) -> Iterator[str]:
        """Update `state` from one event, and yield its transcript. Raises `msgspec.DecodeError` for another line."""
