"""Taking a project off the desk."""

from gate.storage.batch import Gate
from gate.verbs import closing
from nightdesk.runtime import config, pauses
from nightdesk.runtime.lock import run_lock
from nightdesk.setup import config_edit, unenrol


def remove(gate: Gate, name: str) -> int:
    """How many entries were closed. It also serves for a project that was deleted from the config by hand."""
    home = gate.home
    with run_lock(home, "a night is running in this home: remove the project when it has ended"):
        settings = config.load(home)
        with gate.batch(verb="remove") as batch:
            closed, enrolled = closing.removed(batch, name), any(project.name == name for project in settings.projects)
            text = unenrol.without(home, name) if enrolled or not closed else None
        if text is not None:
            config_edit.save(home, text)
        with gate.batch():  # Last, or a removal that is cut off would let the night into a paused project.
            pauses.end(home, name)
    return closed
