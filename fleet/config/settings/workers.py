"""The config's sections for who works, and how much: `workers` and `night`."""

from typing import Annotated, Literal

from msgspec import Meta

from fleet.clock import Duration
from fleet.config.settings.section import Arguments, Count, Hour, Port, Section, Variable, doc


class Worker(Section):
    """Someone who takes entries."""

    mode: Annotated[
        Literal["exec", "verify", "manual", "accept"],
        doc(
            "`exec`: the desk starts it. `verify`: it takes only check-only entries. "
            "`manual`: it claims entries itself. `accept`: it wakes by itself, and takes only what was assigned to it."
        ),
    ] = "exec"
    window: Annotated[
        Duration | None, doc("How long an assignment is kept for it. Default: 180m for `accept`, else 10m.")
    ] = None
    wakes: Annotated[Duration | None, doc("How often it wakes. `doctor` compares this with its window.")] = None
    agent: Annotated[str | None, doc("The coding agent to run, such as `claude` or `codex`.")] = None
    command: Annotated[
        Arguments,
        doc("Any other program; it gets the prompt on stdin. With `agent`: the agent's path. `~/` is expanded."),
    ] = []
    model: Annotated[str | None, doc("The agent's model. Default: the agent's own.")] = None
    args: Annotated[Arguments, doc("More arguments for the agent.")] = []
    timeout: Annotated[Duration, doc("Time limit for a try.")] = "20m"
    env: Annotated[list[Variable], doc("Variables passed on to the child. An API key reaches it only from here.")] = []
    classes: Annotated[list[str], doc("The classes that it takes. Default: all.")] = []
    projects: Annotated[list[str], doc("The projects that it works in. Default: all.")] = []
    from_night: Annotated[
        int, Meta(ge=1, le=3, title="1, 2 or 3"), doc("For a stronger worker: it takes entries from their Nth night.")
    ] = 1
    reads: Annotated[list[str], doc("More paths that the child may read in the sandbox.")] = []
    writes: Annotated[list[str], doc("More paths that it may write, such as its login state.")] = []
    ports: Annotated[list[Port], doc("TCP ports of this machine that it may reach, such as a local model's.")] = []

    def __post_init__(self) -> None:
        if self.mode == "exec" and not (self.command or self.agent):
            raise ValueError("an exec worker needs an 'agent' or a 'command'")
        if (self.model or self.args) and not self.agent:
            raise ValueError("'model' and 'args' go with 'agent'; a command takes its arguments in its list")


class Tls(Section):
    """Paths of PEM files."""

    ca: Annotated[str, doc("The authority that signed the cluster's certificates.")]
    cert: Annotated[str, doc("The desk's certificate.")]
    key: Annotated[str | None, doc("Its key, unless that is in the same file.")] = None


class Night(Section):
    """The limits of one night, however many times it is run."""

    at: Annotated[Hour, doc("When the timer starts it. Run `schedule --install` after changing this.")] = "04:15"
    parallel: Annotated[int, Meta(ge=1, le=1024, title="a number from 1 to 1024"), doc("Tries run at once.")] = 1
    cluster: Annotated[str | None, doc("A Dask scheduler's address. Children then run on its workers.")] = None
    cluster_tls: Annotated[Tls | None, doc("The certificates for a `tls://` scheduler.")] = None
    max_duration: Annotated[Duration, doc("No try starts or runs after this long.")] = "4h"
    until: Annotated[Hour | None, doc("No child starts or runs after this time of day.")] = None
    max_tries: Annotated[Count, doc("The most children to start. Repairs do not count.")] = 10
    budget_usd: Annotated[
        float,
        Meta(ge=0, le=1e6, title="a number of dollars, such as 5"),
        doc("What agents that report a cost may spend."),
    ] = 5
    max_open_reviews: Annotated[Count, doc("No new work starts in a project with this many branches waiting.")] = 3
    max_new_reviews: Annotated[Count, doc("How many branches one night may make in all.")] = 8
    wait_for_quota: Annotated[Duration | None, doc("The longest wait for an agent's quota to reset.")] = None
    keep_logs: Annotated[Duration, doc("Logs, failed tries and ended reviews are kept this long.")] = "30d"
