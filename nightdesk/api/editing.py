"""The owner changes an entry: `edit`, `rank` and `reopen`. Each returns the entry as it then is."""

from pathlib import Path

from fleet.home import Home
from gate.model.roles import Actor
from gate.storage.batch import Gate
from gate.storage.masking import refuse_secret_in_terms
from gate.verbs import editing
from gate.verbs.editing import Revision as Revision
from nightdesk.api import entries, views
from nightdesk.api.views import JsonObject
from nightdesk.runtime import config


def edit(home: Home, actor: Actor, id: str, revision: Revision, if_version: int | None = None) -> JsonObject:
    """Change an entry's fields. A broken config stops only a change that depends on it."""
    refuse_secret_in_terms(revision.terms, config.mask(home))
    projects = []
    if "project" in revision.terms:
        projects = [project.name for project in config.load(home).projects]
    revision = _with_checks_known(home, id, revision)
    with Gate(home).batch(actor, "edit") as batch:
        return views.in_full(editing.edit(batch, id, revision, projects, if_version))


def rank(home: Home, actor: Actor, id: str, revision: Revision, if_version: int | None = None) -> JsonObject:
    """Give an entry the priority in `revision`, and the contract if that has one. A proposal becomes a task."""
    refuse_secret_in_terms(revision.terms, config.mask(home))
    revision = _with_checks_known(home, id, revision)
    with Gate(home).batch(actor, "rank") as batch:
        return views.in_full(editing.rank(batch, id, revision, [], if_version))


def reopen(home: Home, actor: Actor, id: str, if_version: int | None = None) -> JsonObject:
    with Gate(home).batch(actor, "reopen") as batch:
        return views.in_full(editing.reopen(batch, id, if_version))


def find_file_to_edit(home: Home, actor: Actor, id: str, if_version: int | None = None) -> Path | None:
    """Return the path of an entry's file, for an editor.

    The file is read only to check a version, so that one which cannot be read can still be opened and mended.
    """
    with Gate(home).batch(actor, "edit") as batch:
        actor.require("edit")
        path = batch.store.locate(id)
        if not path or if_version is not None:
            batch.get(id, if_version)  # It refuses a missing entry, and one at another version.
        return path


def _with_checks_known(home: Home, id: str, revision: Revision) -> Revision:
    """Tell a revision which projects have no `check`, if it may leave a `new-test` that relies on one."""
    terms = revision.terms
    if terms.get("verify") or not terms.keys() & {"new_test", "verify", "project"}:
        return revision
    entry_file = entries.find(home, id)
    if not entry_file or not terms.get("new_test", entry_file.entry.new_test):
        return revision
    return revision._replace(without_check=config.load(home).names_without_check)
