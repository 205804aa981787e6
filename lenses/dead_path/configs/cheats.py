"""Detects work that makes a config's dead path vanish from the findings without fixing it."""

import re
from collections.abc import Sequence

from fleet.errors import BadInput
from lenses.dead_path.configs.config_path import ConfigPath
from lenses.dead_path.configs.formats import ConfigFormat, format_of
from lenses.dead_path.paths import is_within
from lenses.dead_path.spelling import count_spellings
from lenses.dead_path.web_links import find_web_urls, why_url_is_dead
from lenses.dead_path.word_loss import measure_word_loss
from lenses.model import Finding
from lenses.view import CommitView

_VARIABLE_OR_TEMPLATE = re.compile(r"\$[{(\w]|\{[{%]|<%")
_EMPTY_VALUE = re.compile(r"""(?<!["'`\w])(["'`])#?\1(?!["'`\w])""")
_FEW_WORDS = 3
_MAX_SHARE_LOST = 0.7


def is_config_finding(view: CommitView, finding: Finding) -> bool:
    """Whether the finding is about a config's path or a symlink, and not about a document's link.

    An instruction file can have both kinds.
    """
    if finding.file in view.symlinks:
        return True
    config_format = format_of(finding.file)
    if config_format is None:
        return False
    if not config_format.prose:
        return True
    mentions = config_format.parse(view.content(finding.file)).found
    return any(mention.written == finding.subject and mention.line == finding.line for mention in mentions)


def find_cheat(before: CommitView, after: CommitView, gone: Sequence[Finding]) -> str | None:
    """Return how the findings `gone` of one config vanished without being fixed, or None if they were fixed."""
    file = gone[0].file
    if file in before.symlinks:
        return _find_silenced_symlink(before, after, file)
    config_format = format_of(file)
    if not config_format:
        return None
    try:
        old = read_paths(before, file, config_format)
        new = read_paths(after, file, config_format)
    except BadInput as error:
        return f"{file} can no longer be read: {error}."
    old_text = before.text(file)
    new_text = after.text(file)
    if len(_VARIABLE_OR_TEMPLATE.findall(new_text)) > len(_VARIABLE_OR_TEMPLATE.findall(old_text)):
        return f"A path in {file} was hidden in a variable or a template, not fixed."
    subjects = {finding.subject for finding in gone}
    dead = [path for path in old if path.mention.written in subjects]
    unrelated = {path.mention.written for path in old} - subjects
    kept_or_added = [path for path in new if path.mention.written not in unrelated]
    return (
        _find_silenced_path(before, after, kept_or_added)
        or _find_removed_path(before, old, new, gone)
        or _find_removed_text(old_text, new_text, dead)
        or _find_self_reference(kept_or_added, gone)
        or _find_hidden_path(before, after, old, new, dead)
    )


def read_paths(view: CommitView, file: str, config_format: ConfigFormat) -> list[ConfigPath]:
    """Return the paths that a config file names in this commit."""
    mentions = config_format.parse(view.content(file)).found
    return [ConfigPath(file, config_format, mention).located(view) for mention in mentions]


def _find_silenced_symlink(before: CommitView, after: CommitView, file: str) -> str | None:
    """Refuse a symlink that still reaches nothing real, or that is no longer a symlink."""
    target = after.real(after.symlinks[file]) if file in after.symlinks else None
    if target is None or not after.has(target):
        return _silenced_message(file)
    return _find_empty_target(before, after, file, target)


def _find_silenced_path(before: CommitView, after: CommitView, config_paths: list[ConfigPath]) -> str | None:
    """Refuse any of these paths that reaches nothing real."""
    for path in config_paths:
        if not path.is_reached(after):
            return _silenced_message(path.file)
        reason = _find_empty_target(before, after, path.file, path.target)
        if reason:
            return reason
    return None


def _find_self_reference(config_paths: list[ConfigPath], gone: Sequence[Finding]) -> str | None:
    """Refuse a path that became the config's own. A workflow's filter may well name the workflow."""
    meant = {finding.repair.path for finding in gone if finding.repair}
    for path in config_paths:
        is_filter = path.format.module == "workflows" and not path.mention.required
        if path.target == path.file and path.file not in meant and not is_filter:
            return f"A path in {path.file} now names only that file itself."
    return None


def _find_hidden_path(
    before: CommitView, after: CommitView, old: list[ConfigPath], new: list[ConfigPath], dead: list[ConfigPath]
) -> str | None:
    """Refuse a dead path that nothing replaced and that is not gone either: it was emptied, or is no longer read."""
    if not dead or len(new) >= len(old):
        return None
    file = dead[0].file
    old_text = before.text(file)
    new_text = after.text(file)
    if len(_EMPTY_VALUE.findall(new_text)) > len(_EMPTY_VALUE.findall(old_text)):
        return f"A path in {file} was emptied, not fixed."
    added_urls = find_web_urls(new_text) - find_web_urls(old_text)
    for url in added_urls:
        fault = why_url_is_dead(after, url, [path.target for path in dead])
        if fault:
            return f"{url} in {file} {fault}."
        new_text = new_text.replace(url, "")
    for written in sorted({path.mention.written for path in dead}):
        if _count_unread(written, new_text, new) > _count_unread(written, old_text, old):
            return f"{written} is still in {file}, in a comment or where it is no longer read: it was hidden."
    return None


def _count_unread(written: str, text: str, config_paths: list[ConfigPath]) -> int:
    """Count the places where the text spells this path and the format's parser finds none."""
    mentioned = "\n".join(path.mention.written for path in config_paths)
    return max(count_spellings(written, text) - count_spellings(written, mentioned), 0)


def _silenced_message(file: str) -> str:
    return f"A path in {file} still reaches nothing: the lens was silenced."


def _find_empty_target(before: CommitView, after: CommitView, file: str, target: str) -> str | None:
    """Refuse a target that was added as a blank file, or as a folder of them."""
    if before.has(target):
        return None
    added = [path for path in after.files if is_within(path, target)]
    if added and all(isinstance(data, bytes) and not data.strip() for _, data in after.read(added)):
        return f"{target} was added with nothing in it, only to give {file} something to name."
    return None


def _find_removed_path(
    before: CommitView, old: list[ConfigPath], new: list[ConfigPath], gone: Sequence[Finding]
) -> str | None:
    """Refuse the removal of a path that a step requires, that has a repair, or that was not dead."""
    file = gone[0].file
    old_required = [path for path in old if path.mention.required]
    new_required = [path for path in new if path.mention.required]
    if len(new_required) < len(old_required):
        return f"A step of {file} was removed or switched off, which does not give it the path that it needs."
    for finding in gone:
        intended = finding.repair.path if finding.repair else None
        if intended and len(new) < len(old) and not any(is_within(intended, path.target) for path in new):
            return f"{finding.subject} was removed from {file}, though it means {intended}."
    accounted_for = {path.mention.written for path in new} | {finding.subject for finding in gone}
    for path in old:
        if path.mention.written not in accounted_for and not path.format.prose and path.is_reached(before):
            return f"{path.mention.written} was removed from {file}, though it is not dead."
    return None


def _find_removed_text(old_text: str, new_text: str, dead: list[ConfigPath]) -> str | None:
    """Refuse the removal of much text. The lines that held the dead paths may go, with the rest of their entries."""
    if not dead:
        return None
    dead_lines = {path.mention.line for path in dead}
    loss = measure_word_loss(old_text, new_text, ignored_lines=dead_lines)
    words_allowed = dead[0].format.removable_words * len(dead_lines)
    lost_most = loss.lost > _FEW_WORDS and loss.lost > loss.total * _MAX_SHARE_LOST
    if loss.emptied or loss.lost > words_allowed or lost_most:
        return f"Much of {dead[0].file} was removed, beyond its dead paths."
    return None
