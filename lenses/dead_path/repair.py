"""Builds the edit that points a document's dead reference at the path that it meant, in the reference's own style."""

import os
import posixpath
import re
from collections.abc import Sequence
from typing import NamedTuple
from urllib.parse import quote, unquote

from lenses.dead_path.extensions import PAGE_SOURCES
from lenses.dead_path.intended import MissingPath
from lenses.dead_path.paths import is_within
from lenses.dead_path.reference import DocReference, PathForm
from lenses.dead_path.sites import DocSite
from lenses.model import Edit, EditRepair

# In text as it is written, where the sign may be escaped and `&#` starts an entity.
_QUERY_OR_FRAGMENT = re.compile(r"\\?(?:(?<!&)#|\?)")
_NEEDS_ENCODING = re.compile(r"""[\x00-\x20\x7f"#%&'()*:<>?\[\\\]^`{|}$\udc80-\udcff]""")
_ENCODED_NON_ASCII = re.compile(r"%[89A-Fa-f][0-9A-Fa-f]")
_BACKSLASH_ESCAPE = re.compile(r"\\([\W_])")


class BrokenLink(NamedTuple):
    """A destination that leads nowhere, with each of the references to it in one file."""

    file: str
    references: Sequence[DocReference]
    site: DocSite | None
    form: PathForm

    @property
    def missing(self) -> MissingPath:
        """The path that it names, with the root and the extension that its form implies."""
        reference = self.references[0]
        form = self.form
        path = reference.path
        if form.implied_extension:
            path = path.rstrip("/") + form.implied_extension
        if form.root and path.startswith("/"):
            path = f"/{form.root}{path}"
        may_be_folder = reference.is_url and not form.implied_extension
        return MissingPath(self.file, form.start, path, reference.fragment, kind="any" if may_be_folder else "file")


def build_link_repair(link: BrokenLink, intended: str) -> EditRepair | None:
    """Return the edits that point each reference of `link` at `intended`, or None if they cannot name it."""
    if not _can_name(link, intended):
        return None
    form = link.form
    new_target = intended
    if form.implied_extension and not form.must_show_extension:
        new_target = intended.rpartition(".")[0]
    texts = [_rewrite(reference, form, new_target) for reference in link.references]
    edits = [
        Edit(reference.start, reference.end, os.fsencode(text))
        for reference, text in zip(link.references, texts, strict=True)
    ]
    return EditRepair(intended, texts[0], tuple(edits), prose=True)


def _can_name(link: BrokenLink, intended: str) -> bool:
    """Whether the site could follow the link to `intended`, and the link's syntax can spell that path."""
    site = link.site
    first = link.references[0]
    must_be_published = first.is_url or first.syntax in ("page", "tag", "ref")
    if site and must_be_published:
        leaves_the_site = is_within(link.missing.target, site.pages) and not is_within(intended, site.pages)
        if leaves_the_site:
            return False
    if link.form.implied_extension and not intended.lower().endswith(PAGE_SOURCES):
        return False
    if first.syntax == "ref" and posixpath.basename(intended).startswith("_index."):
        return False
    can_encode = all(reference.is_url for reference in link.references)
    return can_encode or not _NEEDS_ENCODING.search(intended)


def _rewrite(reference: DocReference, form: PathForm, target: str) -> str:
    """Return the reference's text with `target` for its path. Its style, query and fragment are kept."""
    old = reference.written
    if reference.is_url:
        old = _QUERY_OR_FRAGMENT.split(old, maxsplit=1)[0]
    is_forge_address = "/blob/" in old or "/tree/" in old
    if old.startswith("/") and not is_forge_address:
        new = "/" + posixpath.relpath(f"/{target}", f"/{form.root}")
    else:
        new = posixpath.relpath(f"/{target}", f"/{form.start}")
    if old.lstrip("\"'").startswith("./") and not new.startswith("../") and new not in (".", ".."):
        new = f"./{new}"
    if old.endswith("/") and not new.lower().endswith(PAGE_SOURCES):
        new += "/"
    # A part of the path that stays is spelt as it was.
    old_spellings = {_decode(part): part for part in old.split("/")}
    parts = [old_spellings.get(part) or _encode(part, old, reference.angled) for part in new.split("/")]
    return "/".join(parts) + reference.written.removeprefix(old)


def _decode(part: str) -> str:
    return unquote(_BACKSLASH_ESCAPE.sub(r"\1", part), errors="surrogateescape")


def _encode(part: str, old_path: str, angled: bool) -> str:
    """Percent-encode one part of a path, no more than the link needs or than `old_path` was."""
    if _ENCODED_NON_ASCII.search(old_path):
        return quote(os.fsencode(part))
    left_plain = " ()" if angled and "%20" not in old_path else ""
    return _NEEDS_ENCODING.sub(lambda character: quote(os.fsencode(character[0]), safe=left_plain), part)
