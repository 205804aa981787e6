"""Everything that a soak runs in, and the record that it keeps of what really happened."""

import os
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import httpx

from benchmarks.soak import children, processes
from benchmarks.soak.children import Child, Stage
from benchmarks.soak.desk import Desk, Entry
from benchmarks.soak.faults import Fault
from benchmarks.soak.forge import Hosted
from benchmarks.soak.repository import Repository, Sight
from benchmarks.soak.servers import Phone, Wire, serving
from tests.fleet.forges import gitea
from tests.tools import BIN

MAX_TRIES, MAX_OPEN_REVIEWS, MAX_NEW_REVIEWS = 8, 3, 6
_FIRST_NIGHT = datetime(2027, 3, 1, 4, 15, tzinfo=UTC)


@dataclass
class Moment:
    """What the desk says of its queue, and what git and the forge say of each repository."""

    queue: dict[str, Entry]
    sights: dict[str, Sight]


@dataclass
class Run:
    """One `nightdesk night`. `blow` is what ended it early, and `told` is its JSON, if it lived to print that.

    It had `begun` if it said anything. `unreached` projects lost their forge, `dark` ones from the start.
    """

    number: int
    night: str
    before: Moment
    after: Moment
    status: int
    blow: str | None
    begun: bool
    told: dict[str, Any] | None
    delivered: list[str]
    children: list[Child]
    unreached: set[str]
    dark: set[str]

    @property
    def whole(self) -> bool:
        return self.blow is None


@dataclass
class World:
    """`retried` gives, for an entry, the number of the first run after the owner's last retry."""

    folder: Path
    desk: Desk
    stage: Stage
    wire: Wire
    phone: Phone
    repositories: dict[str, Repository]
    faults: dict[str, Fault] = field(default_factory=dict)
    runs: list[Run] = field(default_factory=list)
    retried: dict[str, int] = field(default_factory=dict)
    tally: Counter[str] = field(default_factory=Counter)

    def look(self) -> Moment:
        return Moment(self.desk.queue(), {name: each.look() for name, each in self.repositories.items()})

    def is_mended(self, fault: Fault, moment: Moment) -> bool:
        return fault.is_mended(fault.repository.files(moment.sights[fault.repository.name].base))


@contextmanager
def build(folder: Path, repositories: int, hosted: int, sandbox: str) -> Iterator[World]:
    _own_environment(folder)
    with ExitStack() as stack:
        stack.callback(processes.end_all, folder)
        forge = stack.enter_context(gitea.serve(BIN / "gitea")) if hosted else None
        wire = stack.enter_context(serving(Wire(int(forge.host.partition(":")[2]) if forge else 0)))
        phone, stage = stack.enter_context(serving(Phone())), Stage(folder / "stage")
        paths = [folder / "code" / f"project-{number}" for number in range(repositories)]
        made = [Repository(path) for path in paths[hosted:]]
        if forge:
            os.environ["FORGE_TOKEN"] = forge.token
            login = {"Authorization": f"token {forge.token}"}
            api = stack.enter_context(httpx.Client(base_url=f"{forge.url}/api/v1", headers=login, timeout=120))
            made += [Hosted(path, api, f"http://{wire.host}") for path in paths[:hosted]]
        desk = Desk(folder / "home", _config(made, stage, wire, phone) | {"sandbox": sandbox}, _FIRST_NIGHT)
        yield World(folder, desk, stage, wire, phone, {each.name: each for each in made})


def _own_environment(folder: Path) -> None:
    """No setting, proxy or desk of the person who runs the soak gets in."""
    for name in ("user", "tmp"):
        (folder / name).mkdir()
    (folder / "user" / ".gitconfig").write_text("[user]\nname = Owner\nemail = owner@example.invalid\n[gc]\nauto = 0\n")
    kept = {name: os.environ[name] for name in ("PATH", "PYTHONPATH") if name in os.environ}
    os.environ.clear()
    os.environ.update(kept, TZ="UTC", GIT_CONFIG_NOSYSTEM="1", HOME=str(folder / "user"), TMPDIR=str(folder / "tmp"))
    os.environ.update(STAGE=str(folder / "stage"), NIGHTDESK_OSV=str(folder / "no-advisories"))
    os.environ["PATH"] += f":{BIN}"


def _config(repositories: list[Repository], stage: Stage, wire: Wire, phone: Phone) -> dict[str, object]:
    projects = [{"path": str(each.path), "check": "sh check.sh", "push": each.hosted} for each in repositories]
    if repositories[-1].hosted:
        projects[-1]["auto_merge"] = ["dead-path"]
    worker = {"command": ["sh", str(children.SCRIPT)], "timeout": "3s", "env": ["STAGE"], "writes": [str(stage.path)]}
    limits = {"max_tries": MAX_TRIES, "max_open_reviews": MAX_OPEN_REVIEWS, "max_new_reviews": MAX_NEW_REVIEWS}
    return {
        "projects": projects,
        "workers": {"child": worker},
        "night": {"parallel": 3, **limits},
        "forges": {wire.host: {"kind": "gitea", "token_env": "FORGE_TOKEN"}},
        "notify": [f"json://{phone.host}"],
    }
