"""Detecting changes that make a finding vanish without taking what the pack or the template has."""

import re
from fnmatch import fnmatchcase
from glob import escape

from fleet.errors import BadInput
from fleet.git.mirror import Mirror
from lenses.pack_drift import answers, copies, packs, remotes, templates
from lenses.readers import plain_yaml
from lenses.view import CommitView

_CONFLICT_MARKER = re.compile(rb"^(?:<{7}|>{7}) ", re.MULTILINE)
_JINJA_TAG = re.compile(r"\{%.*%\}|\{\{.*\}\}")
_COPIER_CONFIGS = ("copier.yml", "copier.yaml")


def why_not_newest_copy(after: CommitView, file: str) -> str | None:
    """Return why the work did not bring a shared file up to date, or None if it did."""
    if copies.is_newest(after, file, packs.packs_sharing_files(after)):
        return None
    return f"{file} was edited, but it is not the pack's newest version."


def why_not_template_update(before: CommitView, after: CommitView, file: str) -> str | None:
    """Return why the work is no finished `copier update` for this answers file, or None if it is one."""
    old = answers.read_answers(before, file)
    new = answers.read_answers(after, file)
    url = templates.template_url(old.source)
    if new.source != old.source or new.version != templates.newest_tag(after, url):
        return f"{file} does not name the newest tag of the same template."
    changed = [path for path, now in after.files.items() if now.regular and before.files.get(path) != now]
    for path in changed:
        if path.endswith(".rej"):
            return f"The update left {path}, a change that it could not make."
    for path, content in after.read(changed):
        markers = len(_CONFLICT_MARKER.findall(content)) if isinstance(content, bytes) else 0
        if markers and markers > len(_CONFLICT_MARKER.findall(before.content(path))):
            return f"The update left conflict markers in {path}."
    only_answers_changed = changed == [file] and before.files.keys() == after.files.keys()
    if only_answers_changed and _template_changed(after, url, old.version, new.version):
        return f"Only {file} was changed, though the template's files changed too."
    return None


def describe_untaken_update(before: CommitView, after: CommitView, file: str) -> list[str]:
    """Return a clause if the work changed none of the files that the template changed between the two versions."""
    old = answers.read_answers(before, file)
    new = answers.read_answers(after, file)
    sources = _changed_sources(after, templates.template_url(old.source), old.version, new.version)
    if not sources:
        return []
    paths = before.files.keys() | after.files.keys()
    changed = [f"/{path}" for path in paths if path != file and before.files.get(path) != after.files.get(path)]
    for source in sources:
        literal_parts = _JINJA_TAG.split(source.removesuffix(".jinja"))
        pattern = "*" + "*".join(escape(part) for part in literal_parts)
        if any(fnmatchcase(path, pattern) or source.startswith(f"{path[1:]}.") for path in changed):
            return []
    return [f"{file} now names {new.version}, but the template's change to {sources[0]} is not in the work"]


def _template_changed(view: CommitView, url: str, old_version: str, new_version: str) -> bool:
    """Whether any file that projects get from the template differs between two versions. In doubt, it does."""
    return _changed_sources(view, url, old_version, new_version) != []


def _changed_sources(view: CommitView, url: str, old_version: str, new_version: str) -> list[str] | None:
    """Return the template's files that projects get and that differ between two versions. None if that is unknown.

    A release may touch only what no project gets, such as the template's own tests.
    """
    mirror, _ = remotes.fetch_once(view.cache_folder, url, "+refs/tags/*:refs/tags/*")
    old_commit = mirror.git.commit(old_version)
    new_commit = mirror.git.commit(new_version)
    if not old_commit or not new_commit:
        return None
    try:
        prefix = _copied_prefix(mirror, new_commit)
    except BadInput:
        return None
    changed = mirror.changes(old_commit, new_commit)
    copied = [path for path in changed if path.startswith(prefix) and path not in _COPIER_CONFIGS]
    return sorted(path.removeprefix(prefix).lstrip("/") for path in copied)


def _copied_prefix(mirror: Mirror, commit: str) -> str:
    """Return how the paths that the template copies into projects start, going by its `_subdirectory`."""
    documents = []
    for blob in mirror.blobs(commit, _COPIER_CONFIGS).values():
        text = mirror.read(blob).decode("utf-8-sig", "replace")
        documents += [plain_yaml.load(part) for part in plain_yaml.documents(text)]
    for document in documents:
        if isinstance(document, dict) and "_subdirectory" in document:
            # Drop a leading `./`, and all from the first Jinja expression on.
            return re.sub(r"^\.(/|$)|\{.*", "", str(document["_subdirectory"]))
    return ""
