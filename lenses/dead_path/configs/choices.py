"""Names the choices that no machine can check in work that fixed a config's dead paths."""

import re
from collections import Counter
from collections.abc import Sequence

from lenses.dead_path.choices import describe_choice
from lenses.dead_path.configs.cheats import read_paths
from lenses.dead_path.configs.formats import format_of
from lenses.dead_path.restoring import is_restored
from lenses.model import Finding
from lenses.view import CommitView

_VALUE = re.compile(r"""[^\s,\[\]{}()|"'`=]+""")


def find_doubts(before: CommitView, after: CommitView, fixed: Sequence[Finding]) -> list[str]:
    """Return a clause for each path that the work wrote, and for the new targets that it chose."""
    file = fixed[0].file
    meant = {finding.repair.path for finding in fixed if finding.repair}
    subjects = {finding.subject for finding in fixed}
    config_format = format_of(file)
    if file in before.symlinks or not config_format:
        dead = {before.symlinks.get(file, file)}
        named = [(after.symlinks.get(file, file),) * 2]
    else:
        old = read_paths(before, file, config_format)
        new = read_paths(after, file, config_format)
        dead = {path.target for path in old if path.mention.written in subjects}
        unrelated = Counter((path.mention.written, path.target) for path in old if path.target not in dead)
        named = list(Counter((path.mention.written, path.target) for path in new) - unrelated)
        if len(new) < len(old):
            unread = _added_values(before.text(file), after.text(file), is_prose=config_format.prose)
            named += [(value, value) for value in unread if not any(written in value for written, _ in named)]
    written_anew = sorted({target for _, target in named if target in dead and not is_restored(before, after, target)})
    doubts = [f"it wrote the missing {target}, which only a reader can check" for target in written_anew]
    chosen = [written for written, target in named if target not in dead | meant]
    if chosen:
        replaced = subjects - {written for written, _ in named}
        doubts.append(describe_choice(f"{file} now names", chosen, sorted(replaced)))
    return doubts


def _added_values(old_text: str, new_text: str, *, is_prose: bool) -> list[str]:
    """Return what the work wrote that may stand for a path, though the format's parser does not take it for one."""
    if is_prose:
        added = Counter(_VALUE.findall(new_text)) - Counter(_VALUE.findall(old_text))
        return [value for value in added if "/" in value]
    return list(_count_values(new_text) - _count_values(old_text))


def _count_values(text: str) -> Counter[str]:
    """Count the values outside comments. The signs that a regular expression has at its ends are no part of one."""
    without_comments = re.sub(r"(?:^|\s)#.*", "", text)
    return Counter(value for value in _VALUE.findall(without_comments) if value.strip("^$"))
