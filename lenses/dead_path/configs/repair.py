"""The edit that makes a mention name another path, in the style in which it was written."""

import re
from collections.abc import Sequence
from posixpath import relpath

from lenses.dead_path.configs.place import Place
from lenses.model import Edit, EditRepair

_NEEDS_NO_QUOTING = re.compile(r"[\w.][\w./-]*")


def repair(places: Sequence[Place], meant: str) -> EditRepair | None:
    edits = []
    for place in places:
        start, old, new = place.mention.start, place.mention.spelt or place.mention.path, _spelling(place, meant)
        if start is None or new is None:
            return None
        edits.append(Edit(start, start + len(old.encode(errors="surrogateescape")), new.encode()))
    first = places[0]
    text = first.mention.written.replace(first.mention.spelt or first.mention.path, edits[0].new.decode(), 1)
    return EditRepair(meant, text, tuple(dict.fromkeys(edits)), prose=first.format.prose)


def _spelling(place: Place, meant: str) -> str | None:
    mention = place.mention
    new = relpath(f"/{meant}", f"/{place.start}")
    if not _NEEDS_NO_QUOTING.fullmatch(new) or new == ".":
        return None
    if new.startswith("../") and not mention.path.startswith("../") and not (mention.vital or place.format.prose):
        return None  # A package cannot take in what lies outside it.
    if mention.spelt:
        return new.replace(".", r"\.") if "\\" in mention.spelt else new
    # With no slash left in it, a shell would look for the script on its PATH.
    bare_command = mention.vital and mention.kind == "file" and "/" in mention.path and "/" not in new
    lead = "./" if (mention.path.startswith("./") and not new.startswith("../")) or bare_command else ""
    return lead + new + ("/" if mention.path.endswith("/") else "")
