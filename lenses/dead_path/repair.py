"""Writing the path that a dead reference meant in its place, in the reference's own style."""

import os
import posixpath
import re
from collections.abc import Sequence
from typing import NamedTuple
from urllib.parse import quote, unquote

from lenses.dead_path.meaning import Wanted
from lenses.dead_path.reference import Form, Reference, within
from lenses.dead_path.routes import SOURCES
from lenses.dead_path.sites import Site
from lenses.model import Edit, EditRepair

_SUFFIX = re.compile(r"\\?(?:(?<!&)#|\?)")
_UNSAFE = re.compile(r"""[\x00-\x20\x7f"#%&'()*:<>?\[\\\]^`{|}$\udc80-\udcff]""")
_ENCODED_LETTER = re.compile(r"%[89A-Fa-f][0-9A-Fa-f]")


class Suspect(NamedTuple):
    """A reference that leads nowhere, at each of its places in one file."""

    file: str
    places: Sequence[Reference]
    site: Site | None
    form: Form

    @property
    def wanted(self) -> Wanted:
        reference, form = self.places[0], self.form
        path = reference.path.rstrip("/") + form.implied if form.implied else reference.path
        if form.root and path.startswith("/"):
            path = f"/{form.root}{path}"
        any_kind = reference.is_url and not form.implied
        return Wanted(self.file, form.start, path, reference.fragment, "any" if any_kind else "file")


def repair(suspect: Suspect, answer: str) -> EditRepair | None:
    """None where the site could not follow a reference to `answer`, or its syntax cannot spell one."""
    site, form, first = suspect.site, suspect.form, suspect.places[0]
    published = first.is_url or first.syntax in ("page", "tag", "ref")
    if site and published and within(suspect.wanted.target, site.pages) and not within(answer, site.pages):
        return None
    if form.implied and not answer.lower().endswith(SOURCES):
        return None
    if first.syntax == "ref" and posixpath.basename(answer).startswith("_index."):
        return None
    if not all(place.is_url for place in suspect.places) and _UNSAFE.search(answer):
        return None
    named = answer.rpartition(".")[0] if form.implied and not form.shows_extension else answer
    texts = [_spell(place, form, named) for place in suspect.places]
    edits = (Edit(at.start, at.end, os.fsencode(text)) for at, text in zip(suspect.places, texts, strict=True))
    return EditRepair(answer, texts[0], tuple(edits), prose=True)


def _spell(reference: Reference, form: Form, answer: str) -> str:
    """`answer` in the style of the reference, with its query and fragment."""
    old = _SUFFIX.split(reference.written, maxsplit=1)[0] if reference.is_url else reference.written
    if old.startswith("/") and "/blob/" not in old and "/tree/" not in old:
        new = "/" + posixpath.relpath(f"/{answer}", f"/{form.root}")
    else:
        new = posixpath.relpath(f"/{answer}", f"/{form.start}")
    if old.lstrip("\"'").startswith("./") and not new.startswith("../") and new not in (".", ".."):
        new = f"./{new}"
    if old.endswith("/") and not new.lower().endswith(SOURCES):
        new += "/"
    kept = {unquote(re.sub(r"\\([\W_])", r"\1", part), errors="surrogateescape"): part for part in old.split("/")}
    parts = [kept.get(part) or _encode(part, old, reference.angled) for part in new.split("/")]
    return "/".join(parts) + reference.written[len(old) :]


def _encode(name: str, old: str, angled: bool) -> str:
    if _ENCODED_LETTER.search(old):
        return quote(os.fsencode(name))
    plain = " ()" if angled and "%20" not in old else ""
    return _UNSAFE.sub(lambda found: quote(os.fsencode(found[0]), safe=plain), name)
