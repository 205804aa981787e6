"""The shortest note: one line, for a channel that has no room for more."""

from brief.length_limit import fits
from brief.links import Links
from brief.model import Facts
from brief.shortening import BARE_WIDTH
from brief.text import clip, plural
from gate.model.wording import name_first


def headline(facts: Facts, links: Links | None, limit: int | None) -> str:
    """Return the note for a channel too small even for all the counts: what needs the owner, and where to look."""
    pointers = ["See nightdesk brief", ""]
    if links:
        pointers.insert(0, links.decide if facts.reviews or facts.decisions else links.report)
    summaries = _summaries(facts)
    for pointer in pointers:
        for summary in summaries:
            note = f"{summary} {pointer}".rstrip()
            if fits(note, limit):
                return note
    return summaries[-1][:limit]


def _summaries(facts: Facts) -> list[str]:
    """Return ever shorter ways to say what needs the owner. Each begins with a broken base, if there is one."""
    if not facts.needs:
        return ["Nothing needs you."]
    counts = {"broken base": len(facts.broken), "review": len(facts.reviews), "decision": len(facts.decisions)}
    counted = sum(counts.values())
    counts["other thing" if counted else "thing"] = facts.needs - counted
    by_kind = ", ".join(plural(count, noun) for noun, count in counts.items() if count)
    summaries = [f"Needs you: {by_kind}.", f"{plural(facts.needs, 'thing needs', 'things need')} you."]
    if not facts.broken:
        return summaries
    projects = [clip(name, BARE_WIDTH) for name in dict.fromkeys(each.project for each in facts.broken)]
    broken = f"{name_first(projects)}: {clip(facts.broken[0].branch, BARE_WIDTH)} is broken."
    return [*(f"{broken} {summary}" for summary in summaries), broken]
