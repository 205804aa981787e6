"""Who may use which verb. Roles stop mistakes; they do not stop a program that can write the home."""

from typing import Literal, NamedTuple

from fleet.errors import BadInput, DeskError
from fleet.worker_names import RESERVED_WORKERS, is_worker_name
from gate.model.entry import Entry, state_in_words
from gate.model.entry_file import digest

Role = Literal["owner", "worker", "child", "lens", "desk", "rule"]

_VERBS_BY_ROLE: dict[Role, set[str]] = {
    "owner": {
        "add",
        "release",
        "note",
        "propose",
        "escalate",
        "edit",
        "rank",
        "reopen",
        "decide",
        "undo",
        "assign",
        "stop",
        "run a night",
        "start a worker",
        "try an entry",
        "run a chore",
        "deliver the note",
        "accept a rule",
        "decline a rule",
        "revoke a rule",
        "pause",
        "resume",
        "remove",
        "schedule",
        "issue tokens",
        "revoke tokens",
        "list tokens",
    },
    "worker": {"add", "claim", "renew", "release", "finish", "attend", "reply", "note", "propose", "escalate"},
    "child": {"add", "note", "propose", "escalate"},
    "lens": {"file"},
    "rule": {"decide", "note"},
    "desk": {"claim", "release", "judge"},
}


class Refused(DeskError):
    """The gate refused a verb, and nothing changed.

    `news` is false for a refusal that happens in a healthy queue, which is then left out of the trace.
    `stale` is true if the caller named a version of the entry that is no longer current.
    """

    exit_code = 3

    def __init__(self, reason: str, *, news: bool = True, stale: bool = False) -> None:
        super().__init__(reason)
        self.news = news
        self.stale = stale


class Actor(NamedTuple):
    """Whoever calls a verb. `token` is that of a lease, and `remote` is true for a worker on another machine.

    `projects` are a child's or a remote worker's own. With none, every project is the actor's own.
    """

    role: Role
    name: str = ""
    token: str | None = None
    remote: bool = False
    projects: tuple[str, ...] = ()

    def __str__(self) -> str:
        return f"{self.role}:{self.name}" if self.name else self.role

    @property
    def signature(self) -> str:
        """The name that stands under the actor's notes and in messages."""
        return self.name or self.role

    def owns(self, project: str) -> bool:
        return not self.projects or project in self.projects

    @property
    def sees_all(self) -> bool:
        """Whether the gate shows it every entry. A child gets no answers, so only a remote worker is kept from any."""
        return not (self.remote and self.projects)

    def may(self, verb: str) -> bool:
        return verb in _VERBS_BY_ROLE[self.role]

    def require(self, verb: str) -> None:
        """Refuse unless the actor's role may use the verb."""
        if self.may(verb):
            return
        roles = [role for role, verbs in _VERBS_BY_ROLE.items() if verb in verbs and role != "rule"]
        allowed = " or ".join(map(_with_article, roles))
        raise Refused(f"only {allowed} may {verb}, and {self.signature} is {_with_article(self.role)}")

    def holds(self, entry: Entry) -> bool:
        """Whether the actor's token is that of the entry's lease. An actor with a name must be its holder too."""
        if not (entry.lease and self.token):
            return False
        return entry.lease.proof == token_digest(self.token) and self.name in ("", entry.lease.holder)

    def require_lease(self, entry: Entry) -> None:
        """Refuse unless the actor holds the entry."""
        if self.holds(entry):
            return
        if not self.token:
            raise Refused(f"{self.signature} gave no token for {entry.id}: claim it first, then pass --token")
        status = f"held by {entry.holder}" if entry.lease else state_in_words(entry.state)
        raise Refused(f"this token holds no lease on {entry.id}, which is now {status}")


OWNER = Actor("owner")
DESK = Actor("desk")


def worker(name: str | None, token: str | None = None) -> Actor:
    """Return the actor for a worker. With no name given, it has the name that its token begins with."""
    name_in_token = (token or "").rpartition(".")[0]
    name = name or name_in_token or "unknown"
    if not is_worker_name(name):
        reserved = ", ".join(RESERVED_WORKERS)
        raise BadInput(f"{name!r} cannot name a worker: use letters, digits and .@-_, and not {reserved}")
    return Actor("worker", name, token)


def token_digest(token: str) -> str:
    """Return what a lease stores in place of its token."""
    return digest(token.encode(errors="replace"))


def _with_article(role: Role) -> str:
    return f"the {role}" if role in ("owner", "desk") else f"a {role}"
