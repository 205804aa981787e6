"""How the desk stands, apart from its questions: what runs, what is paused, and what only the owner can mend."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from brief.facts import collect_facts
from brief.model import Facts
from brief.text import clip, plural
from fleet import clock
from fleet.config.settings import Settings
from fleet.errors import DeskError
from fleet.git.clone import MISSING_FOLDER
from fleet.home import Home
from gate import rules
from gate.model.entry import Entry
from gate.model.events import Window
from gate.model.wording import name_first
from gate.policy import standing
from gate.storage.batch import Batch, Gate
from nightdesk.api import folders
from nightdesk.api.nights import Calendar
from nightdesk.api.waiting import Wait, Waits, describe_end
from nightdesk.delivery import compose
from nightdesk.runtime import config, pauses

_MOST_NAMED = 3
_LONGEST_PROBLEM = 160


class Notice(NamedTuple):
    """One or two sentences about the desk. `path` is the page that has more, below the page's root."""

    text: str
    needs_owner: bool = True
    path: str | None = None


class DeskState(NamedTuple):
    """The notices, the most pressing first, and the events of the last note.

    `config_fault` says why the config, or the file of pauses, cannot be read.
    """

    notices: list[Notice]
    window: Window | None
    config_fault: str | None

    @property
    def headline(self) -> str:
        """What to say when no question waits."""
        needs_owner = self.config_fault or any(notice.needs_owner for notice in self.notices)
        return "Something needs you" if needs_owner else "Nothing waits for you"


def read_desk_state(home: Home) -> DeskState:
    calendar = Calendar(home)
    window = compose.read_window(home)
    try:
        settings = config.load(home)
        all_pauses = pauses.read(home)
    except DeskError as error:
        return DeskState(list(_about_nights(calendar, is_paused=False)), window, str(error))
    paused = all_pauses.at(clock.now())
    facts = collect_facts(window) if window else None
    folder_faults = folders.faults_by_project(settings)
    unpaused_faults = {name: fault for name, fault in folder_faults.items() if not paused.keys() & {None, name}}
    is_paused = all_pauses.is_holiday(settings, clock.now())
    with Gate(home).batch() as batch:
        notices = [
            *(_about_broken_bases(batch, facts) if facts else ()),
            *_about_nights(calendar, is_paused=is_paused),
            *_about_folders(unpaused_faults),
            *_about_work_without_worker(home, batch),
            *_about_files(batch, settings),
            *(_about_rest_of_note(batch, facts, folder_faults) if facts else ()),
            *(_about_folders_put_back(facts, settings, folder_faults) if facts else ()),
            *_about_pauses(paused),
        ]
    return DeskState(notices, window, None)


def _about_broken_bases(batch: Batch, facts: Facts) -> Iterator[Notice]:
    broken = [each for each in facts.broken if not (each.entry and batch.state_of(each.entry) == "done")]
    if not broken:
        return
    bases = list(dict.fromkeys(f"{each.branch} of {each.project}" for each in broken))
    path = f"/entries/{broken[0].entry}" if len(broken) == 1 and broken[0].entry else f"/reports/{facts.night}"
    fixes = sum(1 for each in broken if each.entry and batch.state_of(each.entry) == "review")
    waiting = f" {plural(fixes, 'fix waits', 'fixes wait')} for you." if fixes else ""
    yield Notice(f"Broken when last checked: {name_first(bases, _MOST_NAMED)}.{waiting}", path=path)


def _about_nights(calendar: Calendar, *, is_paused: bool) -> Iterator[Notice]:
    if calendar.running:
        yield Notice(f"The night of {calendar.running} is still running.", needs_owner=False)
        return
    if is_paused:
        return
    if not calendar.nights:
        yield Notice("No night has run yet.", needs_owner=False)
    missed = calendar.missed_lately()
    cure = "To check the timer, run nightdesk doctor."
    if len(missed) == 1:
        yield Notice(f"The night of {missed[0]} was missed. {cure}", path="/reports")
    elif missed:
        since = missed[-1]
        yield Notice(f"The nights have stopped: {len(missed)} were missed, from {since} on. {cure}", path="/reports")


def _about_folders(faults: dict[str, str]) -> Iterator[Notice]:
    if len(faults) > _MOST_NAMED:
        names = name_first(list(faults), _MOST_NAMED)
        yield Notice(f"The folders of {names} are missing or cannot be read. Put them back, or correct the config.")
        return
    for name, fault in faults.items():
        yield Notice(f"The folder of {name} {fault}. {folders.CURE}")


def _about_work_without_worker(home: Home, batch: Batch) -> Iterator[Notice]:
    """Yield a notice for the entries that no worker takes, and one for those that a limit never lets start."""
    waits = Waits(home, batch)
    by_cause: dict[str, list[tuple[Entry, Wait]]] = defaultdict(list)
    for entry in batch.listing().entries.values():
        wait = waits.of(entry)
        if wait and wait.cause in ("worker", "limit"):
            by_cause[wait.cause].append((entry, wait))
    for (entry, wait), *others in by_cause.values():
        text = f"“{entry.title}” in {entry.project} {wait.why}."
        if others:
            text += f" {plural(len(others), 'more entry', 'more entries')} cannot start either."
        yield Notice(text, path="/board?column=blocked" if others else f"/entries/{entry.id}")


def _about_files(batch: Batch, settings: Settings) -> Iterator[Notice]:
    faults = standing.find_faults(batch, {project.name for project in settings.projects}, rules.faults(batch))
    if faults:
        others = f" And {plural(len(faults) - 1, 'more fault')} in the desk's files." if faults[1:] else ""
        yield Notice(f"{faults[0].rstrip('.')}.{others}")


def _about_rest_of_note(batch: Batch, facts: Facts, folder_faults: dict[str, str]) -> Iterator[Notice]:
    """Yield a notice for what else the note puts under "Needs you". Only the next night can tell that it is over."""
    outages = [outage for outage in facts.outages if not outage.text.startswith(MISSING_FOLDER)]
    outages = [outage for outage in outages if not outage.where or set(outage.where) - folder_faults.keys()]
    suspended = facts.suspended if rules.has_suspended(batch) else []
    messages = [*facts.flaws, *facts.risks, *outages, *facts.chores, *facts.refusals, *facts.undelivered]
    messages += [*suspended, *facts.outdated]
    problems = [f"the night of {run.night} was cut short" for run in facts.cut_short]
    problems += [f"{name_first(each.where)}: {each.text}" if each.where else each.text for each in messages]
    if facts.missed:
        problems.append(f"{plural(facts.missed, 'night was', 'nights were')} missed before it")
    if problems:
        first = clip(problems[0].rstrip(".") + ".", _LONGEST_PROBLEM)
        others = f" And {plural(len(problems) - 1, 'more problem')}." if problems[1:] else ""
        yield Notice(f"From the note of {facts.night}: {first}{others}", path=f"/reports/{facts.night}")


def _about_folders_put_back(facts: Facts, settings: Settings, folder_faults: dict[str, str]) -> Iterator[Notice]:
    were_missing = {name for outage in facts.outages if outage.text.startswith(MISSING_FOLDER) for name in outage.where}
    present = {project.name for project in settings.projects} - folder_faults.keys()
    names = sorted(were_missing & present)
    if names:
        yield Notice(f"No longer missing: the folder of {name_first(names, _MOST_NAMED)}.", needs_owner=False)


def _about_pauses(paused: dict[str | None, pauses.Pause]) -> Iterator[Notice]:
    if None in paused:
        yield Notice(f"The desk is paused {describe_end(paused[None].until)}.", needs_owner=False)
    elif len(paused) > _MOST_NAMED:
        yield Notice(f"{name_first(list(map(str, paused)), _MOST_NAMED)} are paused.", needs_owner=False)
    else:
        for name, pause in paused.items():
            yield Notice(f"{name} is paused {describe_end(pause.until)}.", needs_owner=False)
