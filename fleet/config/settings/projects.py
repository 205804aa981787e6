"""The config's sections for repositories: `projects` and `forges`."""

from typing import Annotated, ClassVar

from msgspec import field

from fleet.clock import Duration, Period
from fleet.config.settings.commit import CommitSettings
from fleet.config.settings.lenses import Ignore
from fleet.config.settings.limits import Limits
from fleet.config.settings.section import Name, Port, Section, Variable, doc
from fleet.files import printable


class Project(Section):
    """A repository to look after."""

    shorthand: ClassVar[str] = "path"

    path: Annotated[str | None, doc("Your clone. A relative path starts at the home.")] = None
    url: Annotated[str | None, doc("A git URL, instead of `path`. The desk keeps its own copy.")] = None
    name: Annotated[Name, doc("Its name in entries and the note. Default: the folder's name.")] = ""
    base: Annotated[str | None, doc("The branch that work starts from. Default: the default branch.")] = None
    check: Annotated[str | None, doc("A shell command that no work may make worse.")] = None
    watch: Annotated[
        Period, doc("Run `check` on the base when that has moved, and at least this often. `off` never does.")
    ] = "7d"
    results: Annotated[str | None, doc("A glob of the JUnit XML files that a runner unknown to the desk writes.")] = (
        None
    )
    setup: Annotated[str | None, doc("A shell command that makes a fresh checkout runnable.")] = None
    timeout: Annotated[Duration, doc("Time limit for each run of `setup`, `check` or `verify`.")] = "30m"
    env: Annotated[list[Variable], doc("Variables passed on to `setup`, `check` and `verify`.")] = []
    allow: Annotated[list[str] | None, doc("Narrows the top-level `allow` for this project.")] = None
    ignore: Annotated[list[Ignore], doc("Like the top-level `ignore`, for this project alone.")] = []
    push: Annotated[bool | None, doc("Overrides the top-level `push`.")] = None
    remote: Annotated[str, doc("The clone's remote that work is pushed to.")] = "origin"
    commit: Annotated[CommitSettings, doc("Overrides keys of the top-level `commit`.")] = field(
        default_factory=CommitSettings
    )
    auto_merge: Annotated[list[str], doc("Classes whose merge requests merge by themselves once CI has passed.")] = []
    reads: Annotated[list[str], doc("More paths that its commands may read in the sandbox.")] = []
    writes: Annotated[list[str], doc("More paths that they may write, such as a build cache.")] = []
    ports: Annotated[list[Port], doc("TCP ports of this machine that they may reach, such as a database's.")] = []
    limits: Annotated[Limits, doc("What its programs may take of the machine.")] = field(default_factory=Limits)

    def __post_init__(self) -> None:
        if bool(self.path) == bool(self.url):
            raise ValueError("a project needs either 'path' or 'url'")

    @property
    def is_watched(self) -> bool:
        return bool(self.check) and self.watch not in ("off", "false")


class ForgeSettings(Section):
    """The forge at the host in a remote's URL."""

    kind: Annotated[
        str | None,
        doc("Such as `github`, `gitlab` or `gitea`; `none` only pushes branches. Default: recognised from the host."),
    ] = None
    api: Annotated[str | None, doc("The API's root URL, if it is not the usual one for that host.")] = None
    token_env: Annotated[Variable | None, doc("The variable that holds the token.")] = None
    token_command: Annotated[str | None, doc("A shell command that prints it, such as `gh auth token`.")] = None

    def __post_init__(self) -> None:
        if self.token_env and self.token_command:
            raise ValueError("give 'token_env' or 'token_command', not both")


def default_name(location: str) -> str:
    """Return a name for the repository at a path or a git URL: the last part of that, without `.git`."""
    trimmed = location.rstrip("/").removesuffix(".git").rstrip("/")
    last_part = trimmed.rpartition("/")[2]
    name = last_part.rpartition(":")[2]  # as in git@host:name
    return printable(name).replace("\n", " ") or "project"
