"""Taking a project off the desk."""

from fleet import config, config_edit
from gate.door import Gate
from gate.verbs import closing
from nightdesk import night, unenrol
from nightdesk.timer import pauses


def remove(gate: Gate, name: str) -> int:
    """How many entries were closed. It also serves for a project that was deleted from the config by hand."""
    home = gate.home
    with night.lock(home, "a night is running in this home: remove the project when it has ended"):
        settings = config.load(home)
        with gate.batch(verb="remove") as batch:
            left = {id: entry for id, entry in batch.listing().entries.items() if entry.project == name}
            closed, enrolled = len(left), any(project.name == name for project in settings.projects)
            text = unenrol.without(home, name) if enrolled or not left else None
            while left:  # Dependents go first, or the owner would be asked about each.
                awaited = {other for entry in left.values() for other in entry.after}
                for id in [id for id in left if id not in awaited] or list(left):
                    closing.withdrawn(batch, left.pop(id).id, "Its project was taken off the desk.")
            pauses.end(home, name)
        if text is not None:
            config_edit.save(home, text)
    return closed
