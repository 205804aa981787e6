"""Whether one reference works, going by the commit alone."""

import re
from enum import Enum, auto
from functools import cached_property
from posixpath import basename, dirname
from typing import NamedTuple

from lenses.dead_path.exempt import is_placeholder
from lenses.dead_path.reference import Document, Reference, join, within
from lenses.dead_path.routes import SOURCES, Routes
from lenses.dead_path.sites import Site, Sites
from lenses.dead_path.translations import Translations
from lenses.view import View

_MARKDOWN = (".md", ".mdx", ".markdown")
_FORGE = re.compile(
    r"(-|issues|pulls?|wikis?|releases|tags|actions|discussions|labels|milestones?|commits?|compare|graphs|security"
    r"|projects|contributors|merge_requests|pipelines|badges|uploads)(/[^.]*|/.*\.(svg|yml))?$|uploads/[0-9a-f]{32}/"
)
_ADDRESS = re.compile(r"""["'(\[]|www\.|[\w.+-]+@[\w-]+\.|[\w.-]+\.(com|org|net|io|dev|edu|gov)(/|$)""")
_BUILT = re.compile(r"(^|/)(_?build|dist|_?site|target|out|_?generated|gen|_autosummary|node_modules|javadoc)(/|$)")
_CUSTOMARY = re.compile(r"(LICEN[CS]E|COPYING|NOTICE|AUTHORS|CHANGE|README|CONTRIBUT|MAINTAINERS)|\w*file$")


class State(Enum):
    REACHED = auto()  # It leads to something that the commit holds.
    EXCUSED = auto()  # It does not, for a good reason.
    UNROUTED = auto()  # It fits no route of its site.
    DOUBTFUL = auto()
    DEAD_IF_KNOWN = auto()  # Doubtful, unless history or a repair shows that it meant a tracked path.
    DEAD = auto()


class Verdict(NamedTuple):
    """`why` gives the reason for a doubt."""

    state: State
    why: str = ""
    site: Site | None = None


_REACHED, _EXCUSED = Verdict(State.REACHED), Verdict(State.EXCUSED)


class Judge:
    def __init__(self, view: View) -> None:
        self._view = view
        self._translations = Translations(view)
        self._routes: dict[Site, Routes] = {}

    @cached_property
    def sites(self) -> Sites:
        return Sites(self._view)

    def verdict(self, file: str, document: Document, reference: Reference) -> Verdict:
        view, path = self._view, reference.path
        target = view.real(join(dirname(file), path))
        if not path or target is None:
            return _EXCUSED
        if view.has(target):
            return _REACHED
        if is_placeholder(reference.url) or view.patterns.ignored(target):
            return _EXCUSED
        if not reference.shown and "." not in path and "/" not in path:
            return _EXCUSED
        if view.patterns.marked(file, "linguist-vendored"):
            return _EXCUSED
        site = self.sites.around(file)
        verdict = (
            self._from_another_place(file, path)
            or (self._in_site(site, file, path, target) if site else self._on_forge(document, path, target))
            or self._by_looks(file, document, path, target)
        )
        return verdict._replace(site=site)

    def _from_another_place(self, file: str, path: str) -> Verdict | None:
        view = self._view
        beside = None
        for original in self._translations.originals(file):
            target, site = join(dirname(original), path), self.sites.around(original)
            if site and (view.has(target) or view.patterns.ignored(target) or not path.endswith(_MARKDOWN)):
                return _EXCUSED
            if site and site.adds_pages and dirname(target) not in view.folders:
                return _EXCUSED
            if view.has(target) and original.count("/") == file.count("/"):
                beside = beside or Verdict(State.DOUBTFUL, f"it works only from {original}, which this may translate")
        for link, real in view.symlinks.items():
            if within(file, real) and view.has(join(dirname(link + file[len(real) :]), path)):
                return Verdict(State.DOUBTFUL, f"it works only through the symlink {link}")
        return beside

    def _in_site(self, site: Site, file: str, path: str, target: str) -> Verdict | None:
        if site not in self._routes:
            self._routes[site] = Routes(self._view, site)
        routes = self._routes[site]
        if path.startswith("/") or not path.lower().endswith(_MARKDOWN) or not site.by_file:
            if routes.serves(file, path):
                return _REACHED
            if _keeps_its_place(site, file, path):
                return Verdict(State.DEAD_IF_KNOWN, f"{site.generator} may make it")
            if site.routed or path.lower().endswith(_MARKDOWN):
                return Verdict(State.UNROUTED, f"it fits no known route of {site.generator}")
            return _EXCUSED
        if routes.serves_source(file, path):
            return _REACHED
        if site.adds_pages and dirname(target) not in self._view.folders:
            return Verdict(State.UNROUTED, f"{site.generator} may make this page")
        if site.adds_pages:
            return Verdict(State.DEAD_IF_KNOWN, f"{site.generator} may make this page")
        return None

    def _on_forge(self, document: Document, path: str, target: str) -> Verdict | None:
        if document.page and (path.startswith("/") or not path.lower().endswith(_MARKDOWN)):
            return _EXCUSED
        stem = target.removesuffix(".html")
        for source in (f"{stem}{suffix}" for suffix in SOURCES):
            if source in self._view.files:
                return Verdict(State.DOUBTFUL, f"a site or wiki may serve {source} there")
        if path.startswith("/") and target.partition("/")[0] not in self._view.folders:
            return Verdict(State.DEAD_IF_KNOWN, "it may be an address on a site")
        if target.endswith(".html") or document.page:
            return Verdict(State.DEAD_IF_KNOWN, "it may be a page of a site")
        return None

    def _by_looks(self, file: str, document: Document, path: str, target: str) -> Verdict:
        if document.generated or self._view.patterns.marked(file, "linguist-generated"):
            return Verdict(State.DOUBTFUL, "this file is generated, so the fault is in its source")
        if _ADDRESS.match(path):
            return Verdict(State.DEAD_IF_KNOWN, "it looks like a mistyped URL")
        if _FORGE.match(target):
            return Verdict(State.DEAD_IF_KNOWN, "it may be a page of the forge")
        if _BUILT.search(target) and dirname(target) not in self._view.folders:
            return Verdict(State.DOUBTFUL, "a build may make it")
        if "/" not in path and "." not in path and not _CUSTOMARY.match(path):
            return Verdict(State.DEAD_IF_KNOWN, "it may be a label, not a path")
        return Verdict(State.DEAD)


def _keeps_its_place(site: Site, file: str, path: str) -> bool:
    """A relative link to a file that is no page, from a page whose address follows from its path."""
    name = basename(path)
    if path.startswith("/") or name.lower().endswith(SOURCES):
        return False
    if site.generator == "Jekyll":
        return basename(file).lower() == "readme.md"
    return site.generator in ("MkDocs", "mdBook") and "." in name.strip(".")
