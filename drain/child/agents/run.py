"""One run of an agent: the job that starts it, and what its events add up to."""

import re
from collections.abc import Mapping
from contextlib import suppress

import msgspec

from drain.child.agents import AGENTS
from drain.child.agents.interface import AgentOptions, AgentState, Login
from drain.child.agents.login import Loan
from drain.workspace.context import Unavailable
from fleet.config.settings import Worker
from fleet.files import printable
from fleet.process import runner
from fleet.process.log import Log
from gate.model.events import Usage

LONGEST_EVENT = 8 << 20
_LONGEST_REASON = 240
_TOKEN = re.compile(r'"\w*(?:token|key)"\s*:\s*"([^"]+)"', re.IGNORECASE)


def login_tokens(worker: Worker, env: Mapping[str, str]) -> list[str]:
    """The child can read them, so they are secrets like any key."""
    login = AGENTS[worker.agent].login(env) if worker.agent else None
    with suppress(OSError):
        return _TOKEN.findall(login.file.read_text(errors="replace")) if login else []
    return []


class AgentRun:
    def __init__(self, name: str, terms: AgentOptions, log: Log) -> None:
        assert terms.worker.agent
        self.account = AgentState()
        self._name = name
        self._terms = terms
        self._log = log
        self._program = terms.worker.command or [terms.worker.agent]
        self._agent = AGENTS[terms.worker.agent]
        self._keys = [key for key in self._agent.KEYS if key in terms.worker.env]
        self._line: bytearray | None = bytearray()  # None while an overlong one goes by
        self._spoke = False
        self._loan: Loan | None = None

    def dress(self, job: runner.Job) -> runner.Job:
        """`job`, made to start the agent."""
        agent = self._agent
        # A key that only the project names is for its tests. The agent would bill it instead of the subscription.
        env = {name: value for name, value in job.env.items() if name in self._keys or name not in agent.KEYS}
        if self._keys and not any(env.get(key) for key in self._keys):
            raise Unavailable(f"its env names {self._keys[0]}, which is not set", self._name)
        command = [*self._program, *agent.arguments(self._terms)]
        job = job._replace(command=command, env=agent.environment(env), on_stdout=self.feed)
        login = agent.login(env) if self._terms.sandboxed and not self._keys else None
        return self._with_login(job, login) if login and login.file.is_file() else job

    def return_login(self) -> None:
        if self._loan:
            try:
                self._loan.take_back()
            except (OSError, ValueError, RecursionError) as error:
                self._log.say(f"its login is left as it was: {error}")

    def feed(self, data: bytes) -> None:
        *ends, rest = data.split(b"\n")
        for end in ends:
            self._extend(end)
            self._tell(bytes(self._line) if self._line is not None else b"(an overlong event is left out)")
            self._line = bytearray()
        self._extend(rest)

    def usage(self) -> Usage | None:
        account = self.account
        if not (account.answered or account.tokens_in or account.tokens_out or account.cost_usd):
            return None
        return Usage(
            cost_usd=account.cost_usd,
            charged_usd=self._terms.allowance_usd if account.cost_usd is None else account.cost_usd,
            notional=not self._keys,
            tokens_in=account.tokens_in,
            tokens_out=account.tokens_out,
        )

    def raise_outage(self, ended: runner.Ended) -> None:
        reason = self.account.outage or self.account.retrying
        if not self._spoke:  # So no model has run, and the output is the program's own.
            complaints = (line for line in ended.tail.splitlines() if line.lower().startswith("error"))
            complaint = next(complaints, None)
            reason = f"its program {f'{ended}: {complaint}' if complaint else ended.with_last_line()}"
            reason += ", and printed no event" if ended.ok else ""
        if reason:
            reason = printable(" ".join(self._log.mask.text(reason).split()))[:_LONGEST_REASON]
            raise Unavailable(reason.rstrip("."), self._name, self.account.resets_at)

    def _with_login(self, job: runner.Job, login: Login) -> runner.Job:
        """The file alone: its folder holds hooks and settings, which the owner's agent would run by day."""
        if not login.folder_variable:
            return job._replace(writes=[*job.writes, login.file])
        folder = self._terms.scratch.with_name("login")
        self._loan = Loan(login, folder)
        return job._replace(writes=[*job.writes, folder], env={**job.env, login.folder_variable: str(folder)})

    def _extend(self, data: bytes) -> None:
        if self._line is not None and len(self._line) + len(data) <= LONGEST_EVENT:
            self._line += data
        else:
            self._line = None

    def _tell(self, line: bytes) -> None:
        try:
            texts = list(self._agent.read(line, self.account))
            self._spoke = True
        except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
            texts = [line.decode(errors="replace")]
        for text in filter(None, texts):
            self._log.write(1, text.rstrip("\n").encode(errors="replace") + b"\n")
