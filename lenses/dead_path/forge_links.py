"""Judges a link that names no file, in a document that no known site publishes.

Such a document is mostly read on the forge, where the link is dead. But it may belong to a wiki, or to a site that is
built from another repository.
"""

from posixpath import basename, dirname

from lenses.dead_path.extensions import IMAGES, MARKDOWN, PAGE_SOURCES
from lenses.dead_path.paths import resolve, top_folder
from lenses.dead_path.reference import Document
from lenses.dead_path.verdict import EXCUSED, LinkState, LinkVerdict
from lenses.view import CommitView


def judge_forge_link(view: CommitView, file: str, document: Document, *, path: str, target: str) -> LinkVerdict | None:
    """Judge the link `path`, which leads from `file` to the absent `target`. Return None when nothing speaks for it."""
    is_absolute = path.startswith("/")
    if document.page:
        is_page_or_image = path.lower().endswith((*PAGE_SOURCES, *IMAGES))
        if not is_absolute and not is_page_or_image and _is_in_other_tracked_folder(view, file, target):
            return LinkVerdict(LinkState.DEAD_IF_KNOWN, "it may be a file of a site")
        if is_absolute or not path.lower().endswith(MARKDOWN):
            return EXCUSED
    source = _find_page_source(view, target)
    if source:
        if not target.endswith(".html") and _forgot_extension(view, file, document, target):
            return None
        return LinkVerdict(LinkState.DOUBTFUL, f"a site or wiki may serve {source} there")
    is_like_address = "." not in basename(target) and dirname(target) not in view.folders
    if is_absolute and (is_like_address or top_folder(target) not in view.folders):
        return LinkVerdict(LinkState.DEAD_IF_KNOWN, "it may be an address on a site")
    if target.endswith(".html") or document.page:
        return LinkVerdict(LinkState.DEAD_IF_KNOWN, "it may be a page of a site")
    return None


def _is_in_other_tracked_folder(view: CommitView, file: str, target: str) -> bool:
    """Whether the folder of `target` exists, outside the top-level folder that holds `file`."""
    return top_folder(target) != top_folder(file) and "/" in target and dirname(target) in view.folders


def _find_page_source(view: CommitView, target: str) -> str | None:
    """Return the file that a site would serve at `target`, such as `a.md` for `a` or `a.html`."""
    stem = target.removesuffix(".html")
    for extension in PAGE_SOURCES:
        if stem + extension in view.files:
            return stem + extension
    return None


def _forgot_extension(view: CommitView, file: str, document: Document, target: str) -> bool:
    """Whether a link that leaves out its page's extension does so by mistake, and not for a site's sake."""
    if basename(file).startswith("README") and basename(target).startswith("README"):
        return True  # No site gives a README an address of that name.
    return _is_written_for_forge(view, file, document)


def _is_written_for_forge(view: CommitView, file: str, document: Document) -> bool:
    """Whether the document names pages with their `.md` no less often than without."""
    paths = {reference.path for reference in document.references if reference.syntax == "link"}
    targets = [resolve(dirname(file), path) for path in paths if path and not path.startswith("/")]
    with_extension = [target for target in targets if target.endswith(".md") and target in view.files]
    without_extension = [target for target in targets if f"{target}.md" in view.files]
    return not document.page and 0 < len(without_extension) <= len(with_extension)
