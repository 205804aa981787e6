"""Everything that a soak runs in, and the record that it keeps of what really happened."""

import os
import shutil
import tempfile
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from datetime import UTC, datetime
from itertools import cycle
from pathlib import Path
from typing import Any
from unittest import mock

import httpx

from benchmarks.soak import children, processes
from benchmarks.soak.cases import CHORE, CHORE_COMMAND, Case
from benchmarks.soak.children import Child, Stage
from benchmarks.soak.desk import Desk, Entry
from benchmarks.soak.forge import Hosted
from benchmarks.soak.languages import NODE, PYTHON
from benchmarks.soak.repository import Files, Repository, Sight
from benchmarks.soak.servers import Phone, Wire, serving
from tests.fleet.forges import gitea
from tests.tools import BIN

MAX_TRIES = 8
MAX_OPEN_REVIEWS = 5
PARALLEL = 2
PASSWORD = "k7Qw2xR9vTb4Lm8Z"  # of a database that does not exist
_FIRST_NIGHT = datetime(2027, 3, 1, 4, 15, tzinfo=UTC)


@dataclass
class Moment:
    """What the desk says of its queue, and what git and the forge say of each repository."""

    queue: dict[str, Entry]
    sights: dict[str, Sight]


@dataclass(eq=False)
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
    """`cases` are by project and name. `made` has each project, path and text that a branch of the desk's has held.

    `owners_commits` are those on the desk's branches, and `sent_back` the tips of those that are to be redone.
    `retried` gives, for a case, the number of the first run after the owner's last retry.
    """

    folder: Path
    desk: Desk
    stage: Stage
    wire: Wire
    phone: Phone
    repositories: dict[str, Repository]
    cases: dict[tuple[str, str | None], Case] = field(default_factory=dict)
    runs: list[Run] = field(default_factory=list)
    made: set[tuple[str, str, str | None]] = field(default_factory=set)
    owners_commits: dict[str, Repository] = field(default_factory=dict)
    sent_back: set[str] = field(default_factory=set)
    retried: dict[Case, int] = field(default_factory=dict)
    tally: Counter[str] = field(default_factory=Counter)

    def look(self) -> Moment:
        sights = {name: each.look() for name, each in self.repositories.items()}
        for name, repository in self.repositories.items():
            for branch in sights[name].branches.values():
                files = repository.files(branch.tip)
                self.made |= {(name, path, files.get(path)) for path in repository.changed(branch.start, branch.tip)}
        return Moment(self.desk.queue(), sights)

    def base_files(self, project: str, moment: Moment) -> Files:
        return self.repositories[project].files(moment.sights[project].base)

    def is_mended(self, case: Case, moment: Moment) -> bool:
        return case.is_mended(self.base_files(case.project, moment))

    def has_desks_work(self, case: Case, moment: Moment) -> bool:
        """Whether the base has the case's file as a branch of the desk's had it."""
        return (case.project, case.file, self.base_files(case.project, moment).get(case.file)) in self.made

    def case_of(self, child: Child) -> Case:
        return next(case for case in self.cases.values() if case.name == child.case)


@contextmanager
def build(source: Path, folder: Path, projects: int) -> Iterator[World]:
    """Build a world with so many projects, of which every fourth is on Gitea."""
    with ExitStack() as stack:
        stack.enter_context(_own_environment(folder))
        stack.callback(processes.end_all, folder)
        forge = stack.enter_context(gitea.serve(BIN / "gitea"))
        os.environ["FORGE_TOKEN"] = forge.token
        login = {"Authorization": f"token {forge.token}"}
        api = stack.enter_context(httpx.Client(base_url=f"{forge.url}/api/v1", headers=login, timeout=120))
        wire = stack.enter_context(serving(Wire(int(forge.host.partition(":")[2]))))
        phone = stack.enter_context(serving(Phone()))
        stage = Stage(folder / "stage")
        made = []
        for number, language in zip(range(projects), cycle([PYTHON, NODE, PYTHON])):
            path = folder / "code" / f"{language.name}{number}"
            is_hosted = number % 4 == 3
            made.append(Hosted(path, language, api, f"http://{wire.host}") if is_hosted else Repository(path, language))
        desk = Desk(source, folder / "home", _config(made, stage, wire, phone), _FIRST_NIGHT)
        yield World(folder, desk, stage, wire, phone, {each.name: each for each in made})


@contextmanager
def _own_environment(folder: Path) -> Iterator[None]:
    """Keep out every setting, proxy and desk of the person who runs the soak."""
    for name in ("user", "tmp", "spool"):
        (folder / name).mkdir()
    identity = "[user]\nname = Owner\nemail = owner@example.invalid\n"
    (folder / "user" / ".gitconfig").write_text(identity + "[gc]\nauto = 0\n")
    tempfile.gettempdir()  # Python remembers this, so the soak's own files stay out of the desk's TMPDIR.
    variables = {
        "PATH": f"{BIN}:{Path(shutil.which('git') or '').parent}:{os.defpath}",
        "HOME": str(folder / "user"),
        "TMPDIR": str(folder / "tmp"),
        "TZ": "UTC",
        "GIT_CONFIG_NOSYSTEM": "1",
        "NIGHTDESK_OSV": str(folder / "no-advisories"),
        "STAGE": str(folder / "stage"),
        "SPOOL": str(folder / "spool"),
        "DATABASE_URL": f"postgres://app:{PASSWORD}@db.invalid/app",
    }
    with mock.patch.dict(os.environ, variables, clear=True):
        yield


def _config(repositories: list[Repository], stage: Stage, wire: Wire, phone: Phone) -> dict[str, object]:
    projects = [
        {
            "path": str(each.path),
            "check": each.language.check,
            "env": ["SPOOL"],
            "writes": [os.environ["SPOOL"]],
            "push": each.hosted,
            "auto_merge": ["dead-path"] if each.hosted else [],
        }
        for each in repositories
    ]
    worker = {
        "command": ["sh", str(children.SCRIPT)],
        "timeout": "5s",
        "env": ["STAGE", "DATABASE_URL"],
        "writes": [str(stage.path)],
    }
    return {
        "projects": projects,
        "workers": {"child": worker},
        "chores": {CHORE: {"every": "1d", "run": CHORE_COMMAND, "when": "data/0", "locks": ["INDEX"]}},
        "night": {"parallel": PARALLEL, "max_tries": MAX_TRIES, "max_open_reviews": MAX_OPEN_REVIEWS},
        "forges": {wire.host: {"kind": "gitea", "token_env": "FORGE_TOKEN"}},
        "notify": [f"json://{phone.host}"],
    }
