"""Judges includes, directives and roles. Each site generator has its own idea of where to look for their files."""

from posixpath import dirname

from lenses.dead_path.extensions import PAGE_SOURCES
from lenses.dead_path.paths import resolve
from lenses.dead_path.reference import DocReference, PathForm
from lenses.dead_path.sites import DocSite
from lenses.dead_path.verdict import EXCUSED, REACHED, LinkState, LinkVerdict
from lenses.view import CommitView

_GENERATOR_OF_SYNTAX = {"book": "mdBook", "snippet": "MkDocs", "page": "Sphinx", "file": "Sphinx", "include": "Sphinx"}


def directive_form(file: str, reference: DocReference, site: DocSite | None) -> PathForm:
    """Return how the generator reads the path of a reference that is no URL."""
    path = reference.path
    has_extension = path.endswith(PAGE_SOURCES)
    if site and reference.syntax == "snippet":
        return PathForm(site.home)
    if site and reference.syntax == "tag":
        return PathForm(site.pages, root=site.pages)
    if site and reference.syntax == "ref":
        is_beside_file = path.startswith(".") or "/" not in path
        start = dirname(file) if is_beside_file else site.pages
        return PathForm(start, root=site.pages, implied_extension="" if has_extension else ".md")
    own_extension = ".md" if file.endswith(".md") else ".rst"
    extension = own_extension if reference.syntax == "page" and not has_extension else ""
    return PathForm(dirname(file), root=site.pages if site else "", implied_extension=extension)


def judge_directive(view: CommitView, file: str, reference: DocReference, site: DocSite | None) -> LinkVerdict | None:
    """Judge a directive whose target is not in the commit. Return None when nothing speaks for it."""
    if not site or site.generator != _GENERATOR_OF_SYNTAX[reference.syntax]:
        return _judge_without_its_generator(file, reference)
    if reference.syntax == "snippet":
        return _judge_snippet(view, reference.path, site)
    form = directive_form(file, reference, site)
    target = form._replace(implied_extension="").target(reference.path)
    folder_is_absent = dirname(target) not in view.folders
    if reference.syntax == "page":
        if any(view.has(target + extension) for extension in (*PAGE_SOURCES, ".txt", ".py")):
            return REACHED
        if site.adds_pages and folder_is_absent:
            return EXCUSED
        return LinkVerdict(LinkState.DEAD_IF_KNOWN, "Sphinx may make this page")
    if site.adds_pages or folder_is_absent:
        return LinkVerdict(LinkState.DEAD_IF_KNOWN, f"{site.generator} may make it")
    return None


def _judge_without_its_generator(file: str, reference: DocReference) -> LinkVerdict | None:
    """Judge a directive that no known site expands. Only a forge might, in a reStructuredText file."""
    forge_reads_it = file.lower().endswith(".rst") and reference.syntax != "page" and not reference.path.startswith("/")
    if not forge_reads_it:
        return EXCUSED
    if "readme" in file.lower():
        return None
    return LinkVerdict(LinkState.DEAD_IF_KNOWN, "a build may provide it")


def _judge_snippet(view: CommitView, path: str, site: DocSite) -> LinkVerdict | None:
    """Judge an MkDocs snippet, which the site's `base_path` setting may look for in any folder."""
    config = view.text(view.symlinks.get(site.marker, site.marker))
    if "snippets" not in config or view.has(resolve("", path)):
        return EXCUSED
    if "base_path" not in config:
        return LinkVerdict(LinkState.DEAD_IF_KNOWN, "the build may make it") if site.adds_pages else None
    tail = "/" + path.lstrip("./")
    if any(f"/{other}".endswith(tail) or other.endswith(path) for other in view.files):
        return REACHED
    return LinkVerdict(LinkState.DOUBTFUL, "the site's base_path may lead to it")
