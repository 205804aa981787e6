"""The keys of config.yaml: the one schema behind its validation, its starter file and its reference."""

from pathlib import Path
from typing import Annotated, Literal

from msgspec import field

from fleet.config.settings.chores import Chore
from fleet.config.settings.commit import CommitSettings
from fleet.config.settings.lenses import Advisories, CommandLens, Ignore, Pack
from fleet.config.settings.page import PageSettings
from fleet.config.settings.projects import ForgeSettings, Project, default_name
from fleet.config.settings.section import Class, Count, Hour, Name, Section, Size, doc
from fleet.config.settings.workers import Night, Worker
from fleet.errors import BadInput, suggest

FORMAT = 1

__all__ = [
    "Advisories",
    "Chore",
    "Class",
    "CommandLens",
    "ForgeSettings",
    "Ignore",
    "Night",
    "Pack",
    "Project",
    "Section",
    "Settings",
    "Worker",
    "default_name",
]


class Settings(Section, kw_only=True):
    """config.yaml."""

    format: Annotated[int, doc("The version of this file's format.")] = FORMAT
    projects: Annotated[list[Project], doc("The repositories to look after.")]
    allow: Annotated[
        list[str] | None,
        doc(
            "The classes that lenses may file; the rest are only reported. Default: all that built-in lenses can file."
        ),
    ] = None
    max_filed: Annotated[Count, doc("Above this many findings in a project, a lens files none, and says so.")] = 50
    ignore: Annotated[list[Ignore], doc("Findings to ignore, each with a reason.")] = []
    budgets: Annotated[dict[str, Size], doc("Size limits for files, by pattern, such as `docs/**: 800 lines`.")] = {}
    packs: Annotated[list[Pack], doc("Repositories of shared tool files.")] = []
    advisories: Annotated[Advisories, doc("Where advisories are looked up.")] = field(default_factory=Advisories)
    lenses: Annotated[dict[Class, CommandLens], doc("Your own lenses. They report until `allow` names them.")] = {}
    chores: Annotated[dict[Class, Chore], doc("Work that comes round, such as refreshing a lock.")] = {}
    workers: Annotated[dict[Name, Worker], doc("Who takes the entries that no repair can fix.")] = {}
    night: Annotated[Night, doc("The limits of one night.")] = field(default_factory=Night)
    sandbox: Annotated[
        Literal["auto", "required", "off"],
        doc("`off` runs children and commands as you. Otherwise they run in the sandbox, or not at all."),
    ] = "auto"
    notify: Annotated[list[str], doc("Where the note goes, as Apprise URLs. `${NAME}` reads the environment.")] = []
    notify_at: Annotated[Hour | None, doc("Hold the note until this time of day.")] = None
    heartbeat: Annotated[str | None, doc("A URL to ping at a night's start, success and failure.")] = None
    page: Annotated[PageSettings, doc("The phone page.")] = field(default_factory=PageSettings)
    push: Annotated[bool, doc("Push verified work and open merge requests, instead of making local branches.")] = False
    commit: Annotated[CommitSettings, doc("How commits are made.")] = field(default_factory=CommitSettings)
    forges: Annotated[
        dict[str, ForgeSettings], doc("Each forge by its host, such as `github.com`, with its token.")
    ] = {}
    push_home: Annotated[bool, doc("If the home is a git repository, push after committing the queue.")] = False

    def project(self, name: str) -> Project:
        """Return the project of this name. Raises BadInput if there is none."""
        for project in self.projects:
            if project.name == name:
                return project
        names = [project.name for project in self.projects]
        raise BadInput(f"no project is called {name!r}; {suggest(name, names)}")

    @property
    def names_without_check(self) -> list[str]:
        return [project.name for project in self.projects if not project.check]

    @property
    def runs_programs(self) -> bool:
        """Whether the config names anything that belongs in a sandbox: a child, a command, a lens or a chore."""
        has_commands = any(project.setup or project.check for project in self.projects)
        has_children = any(worker.mode == "exec" for worker in self.workers.values())
        return has_commands or has_children or bool(self.lenses or self.chores)

    def project_at(self, folder: Path) -> Project | None:
        """Return the innermost project whose clone holds `folder`, or None."""
        clones = {Path(project.path).resolve(): project for project in self.projects if project.path}
        folder = folder.resolve()
        for parent in (folder, *folder.parents):
            if parent in clones:
                return clones[parent]
        return None

    def commits(self, project: Project) -> CommitSettings:
        """Return how a project's commits are made."""
        return project.commit.over(self.commit)

    def pushes(self, project: Project) -> bool:
        """Whether a project's verified work is pushed to its remote, instead of becoming a local branch."""
        return self.push if project.push is None else project.push
