"""Ways to make a finding vanish without taking what the pack or the template has."""

import re

from fleet.errors import BadInput
from lenses.pack_drift import answers, copies, packs, remotes, templates
from lenses.readers import plain_yaml
from lenses.view import CommitView

_CONFLICT = re.compile(rb"^(?:<{7}|>{7}) ", re.MULTILINE)
_SETTINGS = ("copier.yml", "copier.yaml")


def of_copy(after: CommitView, file: str) -> str | None:
    if copies.is_newest(after, file, packs.sources(after)):
        return None
    return f"{file} was edited, but it is not the pack's newest version."


def of_update(before: CommitView, after: CommitView, file: str) -> str | None:
    old, new = answers.read(before, file), answers.read(after, file)
    url = templates.address(old.source)
    if new.source != old.source or new.version != templates.newest_tag(after, url):
        return f"{file} does not name the newest tag of the same template."
    changed = [path for path, now in after.files.items() if now.regular and before.files.get(path) != now]
    if rejected := [path for path in changed if path.endswith(".rej")]:
        return f"The update left {rejected[0]}, a change that it could not make."
    for path, content in after.read(changed):
        markers = len(_CONFLICT.findall(content)) if isinstance(content, bytes) else 0
        if markers and markers > len(_CONFLICT.findall(before.content(path))):
            return f"The update left conflict markers in {path}."
    only_answers = changed == [file] and before.files.keys() == after.files.keys()
    if only_answers and _template_changed(after, url, old.version, new.version):
        return f"Only {file} was changed, though the template's files changed too."
    return None


def _template_changed(view: CommitView, url: str, old: str, new: str) -> bool:
    """A release may touch only what no project gets, such as the template's own tests."""
    mirror, _ = remotes.fetched(view.cache_folder, url, "+refs/tags/*:refs/tags/*")
    start, end = mirror.git.commit(old), mirror.git.commit(new)
    if not start or not end:
        return True
    try:
        texts = [mirror.read(blob).decode("utf-8-sig", "replace") for blob in mirror.blobs(end, _SETTINGS).values()]
        documents = [plain_yaml.load(part) for text in texts for part in plain_yaml.documents(text)]
    except BadInput:
        return True
    documents = [each for each in documents if isinstance(each, dict)]
    folder = next((str(each["_subdirectory"]) for each in documents if "_subdirectory" in each), "")
    prefix = re.sub(r"^\.(/|$)|\{.*", "", folder)  # Its name may hold a Jinja expression.
    return any(path.startswith(prefix) and path not in _SETTINGS for path in mirror.changes(start, end))
