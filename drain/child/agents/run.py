"""One run of an agent: the job that starts it, and what its events add up to."""

import msgspec

from drain.child.agents import AGENTS
from drain.child.agents.interface import AgentOptions, AgentState, Login
from drain.child.agents.login import COPY_FOLDER, LoginCopy, SharedLogin, can_share
from drain.workspace import cures
from drain.workspace.errors import Unavailable
from fleet.files import printable
from fleet.process import runner
from fleet.process.log import Log
from gate.model.events import Usage

LONGEST_EVENT = 8 << 20
_LONGEST_REASON = 240


class AgentRun:
    """Turns a child's job into an agent's, reads the agent's events as they come, and logs them as a transcript."""

    def __init__(self, worker_name: str, options: AgentOptions, log: Log) -> None:
        worker = options.worker
        assert worker.agent
        self.state = AgentState()
        self._worker_name = worker_name
        self._options = options
        self._log = log
        self._program = worker.command or [worker.agent]
        self._agent = AGENTS[worker.agent]
        self._billing_keys = [key for key in self._agent.KEYS if key in worker.env]
        self._partial_line: bytearray | None = bytearray()  # None while an overlong one goes by
        self._printed_an_event = False
        self._login: LoginCopy | SharedLogin | None = None

    def prepare(self, job: runner.Job) -> runner.Job:
        """Return `job` with the agent's command, its environment, and in a sandbox its login."""
        agent = self._agent
        # A key that only the project names is for its tests. The agent would bill it instead of the subscription.
        env = {name: value for name, value in job.env.items() if name in self._billing_keys or name not in agent.KEYS}
        if self._billing_keys and not any(env.get(key) for key in self._billing_keys):
            reason = f"its env names {self._billing_keys[0]}, which is not set"
            raise Unavailable(reason, self._worker_name, cure=cures.FOR_VARIABLE)
        command = [*self._program, *agent.arguments(self._options)]
        job = job._replace(command=command, env=agent.environment(env), on_stdout=self.feed)
        if self._billing_keys or not self._options.sandboxed:
            return job
        login = agent.login(env)
        if login and login.file.is_file():
            return self._with_login(job, login)
        return job

    def feed(self, data: bytes) -> None:
        """Take the next piece of the agent's stdout, and read each line that it completes."""
        *line_ends, rest = data.split(b"\n")
        for line_end in line_ends:
            self._extend_line(line_end)
            if self._partial_line is None:
                self._read_line(b"(an overlong event is left out)")
            else:
                self._read_line(bytes(self._partial_line))
            self._partial_line = bytearray()
        self._extend_line(rest)

    def save_refreshed_login(self) -> None:
        """Keep the tokens that the agent refreshed, and no damage to its login. A failure is only logged."""
        if not self._login:
            return
        try:
            self._login.write_back()
        except (OSError, ValueError, RecursionError) as error:
            self._log.say(f"its login is left as it was: {error}")

    def usage(self) -> Usage | None:
        """Return what the run used, or None if no model ran. An unknown cost is charged as the whole allowance."""
        state = self.state
        if not (state.answered or state.tokens_in or state.tokens_out or state.cost_usd):
            return None
        return Usage(
            cost_usd=state.cost_usd,
            charged_usd=self._options.allowance_usd if state.cost_usd is None else state.cost_usd,
            notional=not self._billing_keys,
            tokens_in=state.tokens_in,
            tokens_out=state.tokens_out,
        )

    def outage(self, ended: runner.JobResult) -> str | None:
        """Return why the agent could not work at all, as one masked line, or None if it could."""
        if self._printed_an_event:
            reason = self.state.outage or self.state.retrying
        else:
            reason = _why_silent(ended)
        if not reason:
            return None
        one_line = " ".join(self._log.mask.text(reason).split())
        return printable(one_line)[:_LONGEST_REASON].rstrip(".")

    def _with_login(self, job: runner.Job, login: Login) -> runner.Job:
        """Give the job the login file alone. Its folder holds hooks and settings that the owner's agent runs by day."""
        if can_share(login):
            self._login = SharedLogin(login)
            return job._replace(writes=[*job.writes, login.file])
        folder = self._options.scratch.with_name(COPY_FOLDER)
        self._login = LoginCopy(login, folder)
        return job._replace(writes=[*job.writes, folder], env={**job.env, login.folder_variable: str(folder)})

    def _extend_line(self, data: bytes) -> None:
        if self._partial_line is not None and len(self._partial_line) + len(data) <= LONGEST_EVENT:
            self._partial_line += data
        else:
            self._partial_line = None

    def _read_line(self, line: bytes) -> None:
        """Log an event's transcript, or a line that is no event as it is."""
        try:
            texts = list(self._agent.read_event(line, self.state))
            self._printed_an_event = True
        except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
            texts = [line.decode(errors="replace")]
        for text in texts:
            if text:
                self._log.write(1, text.rstrip("\n").encode(errors="replace") + b"\n")


def _why_silent(ended: runner.JobResult) -> str:
    """Describe an agent that printed no event. No model has run then, so its output is the program's own."""
    errors = [line for line in ended.tail.splitlines() if line.lower().startswith("error")]
    how = f"{ended}: {errors[0]}" if errors else ended.with_last_line()
    return f"its program {how}, and printed no event" if ended.ok else f"its program {how}"
