"""The ways to make a dead path vanish from a config file's findings without fixing it."""

import re
from collections import Counter
from collections.abc import Sequence

from fleet.errors import BadInput
from lenses.dead_path.configs.formats import Format, format_of
from lenses.dead_path.configs.place import Place
from lenses.dead_path.reference import within
from lenses.model import Finding
from lenses.view import CommitView

_WORD = re.compile(r"\w+")
_TEMPLATE = re.compile(r"\$[{(\w]|\{[{%]|<%")


def cheat(before: CommitView, after: CommitView, gone: Sequence[Finding]) -> str | None:
    file = gone[0].file
    if file in before.symlinks:
        return _unreached(before, after, file, after.real(after.symlinks.get(file, "..")))
    if not (each := format_of(file)):
        return None
    try:
        old, new = _places(before, file, each), _places(after, file, each)
    except BadInput as error:
        return f"{file} can no longer be read: {error}."
    if len(_TEMPLATE.findall(after.text(file))) > len(_TEMPLATE.findall(before.text(file))):
        return f"A path in {file} was hidden in a variable or a template, not fixed."
    subjects = {finding.subject for finding in gone}
    held = [place for place in old if place.mention.written in subjects]
    others = {place.mention.written for place in old} - subjects
    for place in new:
        if place.mention.written not in others:
            found = place.is_reached(after)
            if reason := _unreached(before, after, file, place.target if found else None, found):
                return reason
    return _dropped(before, old, new, gone) or _gutted(before.text(file), after.text(file), held)


def _places(view: CommitView, file: str, each: Format) -> list[Place]:
    return [Place(file, each, mention) for mention in each.parse(view.content(file)).found]


def _unreached(
    before: CommitView, after: CommitView, file: str, target: str | None, matched: bool = False
) -> str | None:
    if target is None or not (matched or after.has(target)):
        return f"A path in {file} still reaches nothing: the lens was silenced."
    added = [path for path in after.files if within(path, target)] if not before.has(target) else []
    if added and all(isinstance(data, bytes) and not data.strip() for _, data in after.read(added)):
        return f"{target} was added with nothing in it, only to give {file} something to name."
    return None


def _dropped(before: CommitView, old: list[Place], new: list[Place], gone: Sequence[Finding]) -> str | None:
    file = gone[0].file
    if sum(place.mention.vital for place in new) < sum(place.mention.vital for place in old):
        return f"A step of {file} was removed or switched off, which does not give it the path that it needs."
    for finding in gone:
        meant = finding.repair and finding.repair.path
        if meant and len(new) < len(old) and not any(within(meant, place.target) for place in new):
            return f"{finding.subject} was removed from {file}, though it means {meant}."
    kept = {place.mention.written for place in new} | {finding.subject for finding in gone}
    for place in old:
        if place.mention.written not in kept and not place.format.prose and place.is_reached(before):
            return f"{place.mention.written} was removed from {file}, though it is not dead."
    return None


def _gutted(old: str, new: str, held: list[Place]) -> str | None:
    lines = {place.mention.line for place in held}
    others = "\n".join(line for number, line in enumerate(old.split("\n"), 1) if number not in lines)
    words = Counter(_WORD.findall(others))
    lost = (words - Counter(_WORD.findall(new))).total()
    if held and (not _WORD.search(new) or lost > held[0].format.slack * len(lines) or 3 < lost > words.total() * 0.7):
        return f"Much of {held[0].file} was removed, beyond its dead paths."
    return None
