"""Whether an include, a directive or a role finds its file. Each generator has its own idea of where to look."""

from posixpath import dirname

from lenses.dead_path.reference import Form, Reference, join
from lenses.dead_path.routes import SOURCES
from lenses.dead_path.sites import Site
from lenses.dead_path.verdict import EXCUSED, REACHED, State, Verdict
from lenses.view import CommitView

_GENERATORS = {"book": "mdBook", "snippet": "MkDocs", "page": "Sphinx", "file": "Sphinx", "include": "Sphinx"}


def form(file: str, reference: Reference, site: Site | None) -> Form:
    if site and reference.syntax == "snippet":
        return Form(site.home)
    if site and reference.syntax == "tag":
        return Form(site.pages, site.pages)
    if site and reference.syntax == "ref":
        beside = reference.path.startswith(".") or "/" not in reference.path
        return Form(
            dirname(file) if beside else site.pages, site.pages, "" if reference.path.endswith(SOURCES) else ".md"
        )
    implied = reference.syntax == "page" and not reference.path.endswith(SOURCES)
    return Form(dirname(file), site.pages if site else "", ".rst" if implied else "")


def verdict(view: CommitView, file: str, reference: Reference, site: Site | None) -> Verdict | None:
    """None when nothing speaks for the reference."""
    path, syntax = reference.path, reference.syntax
    if not site or site.generator != _GENERATORS[syntax]:
        on_forge = file.lower().endswith(".rst") and syntax != "page" and not path.startswith("/")
        if not on_forge:
            return EXCUSED
        return None if "readme" in file.lower() else Verdict(State.DEAD_IF_KNOWN, "a build may provide it")
    if syntax == "snippet":
        return _snippet(view, path, site)
    target = form(file, reference, site)._replace(implied="").target(path)
    if syntax == "page":
        if any(view.has(target + suffix) for suffix in (*SOURCES, ".txt", ".py")):
            return REACHED
        if site.adds_pages and dirname(target) not in view.folders:
            return EXCUSED
        return Verdict(State.DEAD_IF_KNOWN, "Sphinx may make this page")
    if site.adds_pages or dirname(target) not in view.folders:
        return Verdict(State.DEAD_IF_KNOWN, f"{site.generator} may make it")
    return None


def _snippet(view: CommitView, path: str, site: Site) -> Verdict | None:
    config = view.text(view.symlinks.get(site.marker, site.marker))
    if "snippets" not in config or view.has(join("", path)):
        return EXCUSED
    if "base_path" not in config:
        return Verdict(State.DEAD_IF_KNOWN, "the build may make it") if site.adds_pages else None
    tail = "/" + path.lstrip("./")
    if any(f"/{other}".endswith(tail) or other.endswith(path) for other in view.files):
        return REACHED
    return Verdict(State.DOUBTFUL, "the site's base_path may lead to it")
