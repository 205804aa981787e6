"""From what the watch saw to the queue: an entry for each break and flaky test, and an end to those that are over."""

from collections import defaultdict
from collections.abc import Iterable, Mapping

from msgspec.structs import replace

from drain.contract import luck
from drain.watch.mended import is_mended
from drain.workspace.base import Base
from gate.model.entry import Entry
from gate.model.events import Break, FlakyTest, Watched
from gate.model.wording import and_more
from gate.storage.batch import Batch
from gate.verbs import reconciling, watching
from gate.verbs.watching import WatchEntry
from lenses.policy import allowed_classes
from lenses.registry import FLAKY_TEST, RED_BASE

_MOST_TESTS_NAMED = 200  # With more, the work must mend the whole `check`.
_MOST_TESTS_LISTED = 20
_MOST_FLAKY_ENTRIES = 5
_URGENT = 10


def file_states(batch: Batch, bases: Iterable[Base], states: Mapping[str, Watched]) -> None:
    """Bring the queue in line with each base that was seen as it is now, and record which entry each fault got."""
    open_entries = defaultdict(list)
    for entry in batch.listing().entries.values() if states else ():
        if watching.is_watch_entry(entry):
            open_entries[entry.project, entry.cls].append(entry)
    for base in bases:
        state = states.get(base.project.name)
        if not state or state.commit != base.commit or state.status in ("never", "unknown"):
            continue
        _close_mended(batch, state, open_entries[state.project, RED_BASE])
        ended = _close_steadied(batch, state, open_entries[state.project, FLAKY_TEST])
        if not (state.breaks or state.flaky):
            continue
        allowed = allowed_classes(base.settings, base.project)
        breaks = state.breaks
        if RED_BASE in allowed:
            breaks = [_file_break(batch, base, state, each) for each in breaks]
        flaky = [each for each in state.flaky if not (each.entry and batch.state_of(each.entry) == "done")]
        flaky = [each for each in flaky if each.entry not in ended]
        if FLAKY_TEST in allowed:
            flaky = _file_flaky_tests(batch, base, flaky)
        if (breaks, flaky) != (state.breaks, state.flaky):
            batch.emit(replace(state, breaks=breaks, flaky=flaky))


def _close_mended(batch: Batch, state: Watched, entries: list[Entry]) -> None:
    """Close the waiting entries whose break is over. A review or a worker's lease is left to end by itself."""
    assert state.commit
    lasting = {each.entry for each in state.breaks}
    place = f"{state.branch} at {state.commit[:10]}"
    for entry in entries:
        if entry.id in lasting or entry.state != "pending":
            continue
        if entry.id in state.lost:
            reconciling.withdraw_entry(batch, entry.id, f"Its tests no longer run on {place}, so none was seen mended.")
        elif any(flaky.test in (entry.tests or [""]) and flaky.commit == state.commit for flaky in state.flaky):
            reconciling.withdraw_entry(batch, entry.id, f"It both passes and fails on {place}: it is flaky.")
        elif entry.red_at == state.commit:
            watching.close_as_green(batch, entry.id, f"It passes again on {place}, with no change to the code.")
        else:
            watching.close_as_green(batch, entry.id, f"It passes again on {place}.")


def _close_steadied(batch: Batch, state: Watched, entries: list[Entry]) -> set[str]:
    """Close the waiting entries whose tests are flaky no more, and return their ids."""
    ended = set()
    for entry in entries:
        tests = [each for each in state.flaky if each.entry == entry.id]
        if entry.state != "pending" or not tests or not all(each.gone or is_mended(each) for each in tests):
            continue
        if any(each.gone for each in tests):
            reconciling.withdraw_entry(batch, entry.id, f"A test that it names no longer runs on {state.branch}.")
        else:
            passes = min(each.passes for each in tests)
            watching.close_as_green(batch, entry.id, f"It has passed {passes} times in a row on {state.branch}.")
        ended.add(entry.id)
    return ended


def _file_break(batch: Batch, base: Base, state: Watched, found: Break) -> Break:
    """File a break, or bring its entry up to date. One whose entry the owner dropped is not filed again."""
    if found.hidden:
        return found
    entry_state = batch.state_of(found.entry) if found.entry else None
    if found.entry and entry_state not in ("done", "dropped"):
        if found.new and not found.covered:
            watching.refresh(batch, found.entry, _describe_break(base, state, found))
        return found
    was_ended_here = entry_state == "done" and found.filed_at == base.commit
    if found.entry and not found.covered and (entry_state == "dropped" or was_ended_here):
        return found
    id = watching.file(batch, _describe_break(base, state, found), returns=None if found.covered else found.entry)
    return replace(found, entry=id, covered=False, filed_at=base.commit)


def _file_flaky_tests(batch: Batch, base: Base, flaky_tests: list[FlakyTest]) -> list[FlakyTest]:
    """File those that have no entry. Many at once likely have one cause, and share an entry."""
    unfiled = [each for each in flaky_tests if not each.entry]
    groups = [unfiled] if len(unfiled) > _MOST_FLAKY_ENTRIES else [[each] for each in unfiled]
    ids: dict[str, str] = {}
    for group in groups:
        id = watching.file(batch, _describe_flaky(base, group))
        ids |= {each.test: id for each in group}
    return [replace(each, entry=each.entry or ids[each.test]) for each in flaky_tests]


def _describe_break(base: Base, state: Watched, found: Break) -> WatchEntry:
    assert base.project.check
    red, green = _short(base.commit), _short(state.green)
    lines = [f"{base.branch} is broken at {red}: {found.cause}. The project's `check` last passed at {green}."]
    if found.culprit:
        lines.append(f"The first bad commit is {_short(found.culprit)}: {found.subject}")
    elif found.outside:
        lines.append("That commit now fails too, so something outside the repository changed. No commit is to blame.")
    else:
        lines.append("No single commit could be shown to be the first bad one.")
    if len(found.tests) > 1:
        listed = found.tests[:_MOST_TESTS_LISTED]
        lines += ["These tests fail:", _indent("\n".join(listed) + and_more(len(found.tests) - len(listed)))]
    return WatchEntry(
        project=base.project.name,
        cls=RED_BASE,
        title=f"mend {base.branch}: {found.cause}",
        facts=_with_output(lines, found.excerpt),
        verify=base.project.check,
        red_at=base.commit,
        tests=found.tests if len(found.tests) <= _MOST_TESTS_NAMED else [],
        culprit=found.culprit,
        priority=_URGENT,
        why_owner="`setup` fails on the base, so no worker can start there" if found.setup else None,
    )


def _describe_flaky(base: Base, group: list[FlakyTest]) -> WatchEntry:
    assert base.project.check
    first = group[0]
    name = (first.test or "check") + and_more(len(group) - 1)
    seen = f"At {_short(first.commit)}, {first.test or 'check'} failed in {first.failures} of {first.runs} runs."
    return WatchEntry(
        project=base.project.name,
        cls=FLAKY_TEST,
        title=f"{name} is flaky",
        facts=_with_output([seen], first.excerpt),
        verify=base.project.check,
        red_at=first.commit,
        tests=[each.test for each in group if each.test][:_MOST_TESTS_NAMED],
        repeat_runs=luck.repeat_runs_for(first.failures, first.runs),
    )


def _with_output(paragraphs: list[str], output: str) -> str:
    """Return the facts, with a run's output indented so that none of it reads as a heading."""
    if output.strip():
        paragraphs = [*paragraphs, "The output:", _indent(output)]
    return "\n\n".join(paragraphs).rstrip()


def _indent(text: str) -> str:
    return "\n".join(f"    {line}" for line in text.splitlines())


def _short(commit: str | None) -> str:
    return (commit or "")[:10]
